import type { Writable } from "node:stream";

/** Aborts when the client goes away before its answer is complete. */
export function untilClosed(answer: Pick<Writable, "once" | "writableFinished">): AbortSignal {
  const controller = new AbortController();
  answer.once("close", () => answer.writableFinished || controller.abort());
  return controller.signal;
}
