import { abortable, onAbort } from "../port/abort.ts";
import { deferred } from "../port/deferred.ts";
import { DroverError } from "../port/errors.ts";

/** Wakes those who wait for a row to change. A wake-up carries nothing: the store is the truth, and waiters read it. */
export class Wakeups {
  readonly #waiters = new Map<string, Set<() => void>>();
  #closed = false;

  /** `topic` is the id of what changed. */
  notify(topic: string): void {
    for (const wake of this.#waiters.get(topic) ?? []) wake();
  }

  /** Runs `check` now and after each wake-up, until it returns something. */
  async until<Value>(topic: string, check: () => Promise<Value | undefined>, signal?: AbortSignal): Promise<Value> {
    let woken = deferred();
    const wake = (): void => woken.resolve();
    const waiters = this.#waiters.get(topic) ?? new Set();
    this.#waiters.set(topic, waiters.add(wake));
    try {
      while (true) {
        if (this.#closed) throw closedError();
        const value = await check();
        if (value !== undefined) return value;
        await abortable(woken.promise, signal);
        woken = deferred();
      }
    } finally {
      waiters.delete(wake);
      if (waiters.size === 0) this.#waiters.delete(topic);
    }
  }

  /** Like `until`, but returns nothing once `ms` have passed. */
  async within<Value>(
    topic: string,
    check: () => Promise<Value | undefined>,
    { ms, signal }: { readonly ms: number; readonly signal?: AbortSignal },
  ): Promise<Value | undefined> {
    const giveUp = new AbortController();
    const timer = setTimeout(() => giveUp.abort(), ms);
    using _listening = onAbort(signal, () => giveUp.abort());
    try {
      return await this.until(topic, check, giveUp.signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (giveUp.signal.aborted) return undefined;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  /** Fails everyone who still waits. */
  close(): void {
    this.#closed = true;
    for (const topic of this.#waiters.keys()) this.notify(topic);
  }
}

export function closedError(): DroverError {
  return new DroverError("closed", "This Drover has been closed.");
}
