import type { Readable, Writable } from "node:stream";

/** How long an output stays open after the exit, when a descendant still holds it. */
const LINGER_MS = 200;
/** More than a pipe holds, so all that the process itself wrote gets through. */
const LINGER_BYTES = 4 * 2 ** 20;

/** Passes a process's output on, and ends `destination` with it, or soon after the exit. */
export function forward(output: Readable, destination: Writable, exit: Promise<unknown>): void {
  let allowance = 0;
  const finish = (): void => {
    // What comes later is dropped, so that a descendant neither blocks nor dies of a broken pipe.
    output.off("data", send).resume();
    destination.end();
  };
  const send = (chunk: Buffer): void => {
    if (destination.write(chunk)) return;
    allowance -= chunk.length;
    if (allowance < 0) output.pause();
  };
  output.on("data", send).once("close", finish).on("error", finish);
  destination.on("drain", () => output.resume()).once("close", finish);
  void exit.then(() => {
    allowance = LINGER_BYTES;
    output.resume();
    // On a busy machine the timer may be due before the pipe was polled.
    setTimeout(() => setImmediate(finish), LINGER_MS);
  });
}
