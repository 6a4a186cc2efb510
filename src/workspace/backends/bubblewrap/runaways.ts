import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { release } from "node:os";
import type { Limits } from "../../spec.ts";
import { DEFAULT_PROCESSES, OOM_SCORE_ADJUSTMENT } from "../limits.ts";

const PRLIMIT = "/usr/bin/prlimit";

/**
 * What goes before the bridge's command, to bound processes and threads with no cgroup. It has to run inside: a limit
 * that is set before the user namespace is made also counts all else that the service's user runs.
 */
export function processLimiter({ processes }: Limits = {}): string[] {
  if (processes !== undefined || !countsByNamespace(release()) || !existsSync(PRLIMIT)) return [];
  return [PRLIMIT, `--nproc=${defaultProcesses(readFileSync("/proc/self/limits", "utf8"))}`, "--"];
}

/** Before Linux 5.14, the count was of all the user's processes on the machine. */
export function countsByNamespace(kernel: string): boolean {
  return kernel.localeCompare("5.14", "en", { numeric: true }) >= 0;
}

/** A workspace's processes count against the service's own limit too, so it gets half of that at most. */
export function defaultProcesses(ownLimits: string): number {
  const [, own = Number.POSITIVE_INFINITY] = /^Max processes +(\d+)/m.exec(ownLimits) ?? [];
  return Math.min(DEFAULT_PROCESSES, Math.floor(Number(own) / 2));
}

/** All that the process starts inherits this, and cannot undo it, since `/proc` is read-only inside. */
export function endFirstForMemory(pid: number): void {
  try {
    writeFileSync(`/proc/${pid}/oom_score_adj`, `${OOM_SCORE_ADJUSTMENT}`);
  } catch {
    // A bubblewrap that is setuid root cannot be adjusted, and still isolates.
  }
}
