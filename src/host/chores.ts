import { setTimeout } from "node:timers/promises";
import { messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";

export interface ChoreOptions {
  /** For the log. */
  readonly what: string;
  readonly log: Logger;
  readonly signal: AbortSignal;
  /** The pause after `work` has ended well. */
  readonly everyMs?: number;
  /** The pause after it has failed. Default: a second. */
  readonly retryMs?: number;
}

/** Runs `work` again and again until `signal` aborts. It never rejects, and keeps no process alive. */
export async function keepRunning(work: () => Promise<void>, options: ChoreOptions): Promise<void> {
  const { what, log, signal, everyMs = 0, retryMs = 1000 } = options;
  while (!signal.aborted) {
    const pauseMs = await work().then(
      () => everyMs,
      (error: unknown) => {
        if (!signal.aborted) log.error({ error: messageOf(error) }, `${what} failed, and will be tried again`);
        return retryMs;
      },
    );
    await setTimeout(pauseMs, undefined, { signal, ref: false }).catch(() => {});
  }
}
