import { abortable, onAbort } from "../port/abort.ts";
import { deferred } from "../port/deferred.ts";
import { DroverError } from "../port/errors.ts";
import type { WakeupChannel } from "../store/shared.ts";

/** Wakes those who wait for a row to change. A wake-up carries nothing: the store is the truth, and waiters read it. */
export class Wakeups {
  readonly #waiters = new Map<string, Set<() => void>>();
  #channel: WakeupChannel | undefined;
  #onInvalid: ((topic?: string) => void) | undefined;
  #closed = false;

  /** `topic` is the id of what changed. */
  notify(topic: string): void {
    this.#wake(topic);
    this.#channel?.send(topic);
  }

  /** Like `notify`, for a change that did not go through the event log: what is remembered of the topic is outdated. */
  invalidate(topic: string): void {
    this.#onInvalid?.(topic);
    this.notify(topic);
  }

  /** For when wake-ups may have been missed. */
  wakeAll(): void {
    for (const topic of this.#waiters.keys()) this.#wake(topic);
    this.#onInvalid?.();
  }

  /** `listener` hears of every change that may not have been made here. With no topic, anything may have changed. */
  onInvalid(listener: (topic?: string) => void): void {
    this.#onInvalid = listener;
  }

  /** From now on, wake-ups go to the other replicas too, and theirs come here. */
  async shareThrough(channel: WakeupChannel): Promise<void> {
    this.#channel = channel;
    const onTopic = (topic: string): void => {
      this.#onInvalid?.(topic);
      this.#wake(topic);
    };
    await channel.listen({ onTopic, onGap: () => this.wakeAll() });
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
    this.wakeAll();
  }

  #wake(topic: string): void {
    for (const wake of this.#waiters.get(topic) ?? []) wake();
  }
}

export function closedError(): DroverError {
  return new DroverError("closed", "This Drover has been closed.");
}
