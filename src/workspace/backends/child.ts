import type { ChildProcess } from "node:child_process";
import { Failure } from "../../port/errors.ts";

const STDERR_TAIL = 2000;

/** Resolves, once the program that holds a bridge has exited, with the failure that this amounts to. */
export function deathOf(child: ChildProcess): Promise<Failure> {
  let stderr = "";
  child.stderr?.setEncoding("utf8").on("data", (text: string) => {
    stderr = (stderr + text).slice(-STDERR_TAIL);
  });
  // A pipe breaks when the program exits, and the exit says more.
  for (const stream of child.stdio) stream?.on("error", () => {});
  return new Promise((resolve) => {
    const died = (how: string): void =>
      resolve(new Failure("workspace_unavailable", `The workspace ended unexpectedly (${how}). ${stderr}`));
    child.on("error", (error) => died(error.message));
    child.once("exit", (code, signal) => {
      const report = (): void => died(signal ?? `exit code ${code}`);
      if (child.stderr?.readable) child.stderr.once("close", report);
      else report();
    });
  });
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
