import { Failure } from "../../port/errors.ts";
import type { Limits } from "../spec.ts";

/** Processes and threads of a workspace that names no limit: a quarter of the kernel's default `pid_max`. */
export const DEFAULT_PROCESSES = 8192;

/** The most there is. When the machine runs out of memory, the kernel ends the largest process of any workspace. */
export const OOM_SCORE_ADJUSTMENT = 1000;

/** Where an engine's container finds the count of processes ended for memory, in either version of cgroups. */
export const MEMORY_EVENTS = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

export function outOfMemory({ memoryMb }: Limits = {}): Failure {
  return new Failure(
    "out_of_memory",
    `The workspace reached its limit of ${memoryMb} MiB of memory, and a process was ended. Raise limits.memoryMb.`,
  );
}

export function unenforceable(limit: keyof Limits, reason: string): Failure {
  return new Failure("unsupported", `limits.${limit} cannot be enforced here: ${reason}.`);
}
