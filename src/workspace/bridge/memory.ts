import { setTimeout as sleep } from "node:timers/promises";
import { readIfThere } from "./process-tree.ts";

const POLL_MS = 250;

/** How many processes the memory limit has ended, by the first of a cgroup's files that says. */
export function countMemoryKills(files: readonly string[] = []): number {
  return Number(/^oom_kill (\d+)/m.exec(files.map(readIfThere).join("\n"))?.[1] ?? 0);
}

/** Resolves with the count once it is above `after`. Version 1 of cgroups has no notification that Node can take. */
export async function nextMemoryKill(files: readonly string[] | undefined, after: number): Promise<number> {
  while (countMemoryKills(files) <= after) await sleep(POLL_MS);
  return countMemoryKills(files);
}
