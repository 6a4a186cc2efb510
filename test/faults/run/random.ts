import { createHash } from "node:crypto";

/** The same seed gives the same choices. */
export function seededRandom(seed: string) {
  let drawn = 0;
  const below = (limit: number) => createHash("sha256").update(`${seed} ${drawn++}`).digest().readUInt32BE() % limit;
  const pick = <Item>(items: readonly Item[]) => items[below(items.length || 1)];
  const weighted = (weights: Record<string, number>) =>
    pick(Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name)));
  return { below, pick, weighted };
}
