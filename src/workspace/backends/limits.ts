import { Failure } from "../../port/errors.ts";
import type { Limits } from "../spec.ts";

export function outOfMemory({ memoryMb }: Limits = {}): Failure {
  return new Failure(
    "out_of_memory",
    `The workspace reached its limit of ${memoryMb} MiB of memory, and a process was ended. Raise limits.memoryMb.`,
  );
}

export function unenforceable(limit: keyof Limits, reason: string): Failure {
  return new Failure("unsupported", `limits.${limit} cannot be enforced here: ${reason}.`);
}
