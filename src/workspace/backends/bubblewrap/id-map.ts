import { readFileSync, writeFileSync } from "node:fs";
import { AGENT_ID } from "../layout.ts";
import type { Owner } from "../storage.ts";

/**
 * Maps a root service's ids into a new user namespace, with the owner's and the agent's exchanged. Bubblewrap can then
 * reach every path as root, and the bridge becomes the owner before it serves.
 */
export function mapIds(pid: number, owner: Owner): void {
  for (const kind of ["uid", "gid"] as const) {
    const available = readFileSync(`/proc/self/${kind}_map`, "utf8");
    writeFileSync(`/proc/${pid}/${kind}_map`, exchangeIds(available, owner[kind], AGENT_ID));
  }
}

/** The service may be in a user namespace itself, and each new range must lie within one of its own. */
function exchangeIds(available: string, a: number, b: number): string {
  const partner = (id: number): number => (id === a ? b : id === b ? a : id);
  return [...available.matchAll(/(\d+) +\d+ +(\d+)/g)]
    .flatMap(([, first, count]) => {
      const [start, end] = [Number(first), Number(first) + Number(count)];
      const cuts = [...new Set([start, a, a + 1, b, b + 1])].filter((id) => id >= start && id < end);
      return cuts.sort((x, y) => x - y).map((id, index) => `${partner(id)} ${id} ${(cuts[index + 1] ?? end) - id}\n`);
    })
    .join("");
}
