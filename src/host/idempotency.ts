import { digestOf } from "../kit/digest.ts";
import { DroverError, hasCode, messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { Wakeups } from "./wakeups.ts";

const KEPT_MS = 24 * 60 * 60_000;
const SWEEP_EVERY_MS = 60_000;
const RETRY_MS = 500;

export interface KeyedRequest {
  /** Whose key it is and what it is for. The same key in another scope is another request. */
  readonly scope: readonly unknown[];
  readonly key: string;
  readonly input: unknown;
  readonly signal?: AbortSignal;
}

/** Gives a repeated request the first one's reply, for a day. A request that failed may be tried again. */
export class Idempotency {
  readonly #store: Store;
  readonly #vault: Vault;
  readonly #wakeups: Wakeups;
  readonly #log: Logger;
  #sweptAt = 0;

  constructor({ store, vault, wakeups, log }: { store: Store; vault: Vault; wakeups: Wakeups; log: Logger }) {
    this.#store = store;
    this.#vault = vault;
    this.#wakeups = wakeups;
    this.#log = log;
  }

  /** Frees the keys of requests that a crash cut off. */
  recover(): Promise<void> {
    return this.#store.idempotency.delete({ reply: null });
  }

  /** `work` gets a seed that is the same for every try of the request. */
  async once<Output>(
    { scope, key, input, signal }: KeyedRequest,
    work: (seed: string) => Promise<Output>,
  ): Promise<Output> {
    const { idempotency } = this.#store;
    const [id, inputDigest] = [digestOf([...scope, key]), this.#vault.digest(input)];
    await this.#sweep();
    const claim = await this.#wakeups.until(id, () => this.#claim(id, inputDigest), signal);
    if (claim !== "ours") return claim.output as Output;
    try {
      const output = await work(id + inputDigest);
      const reply = this.#vault.seal({ output: output as unknown });
      await this.#conclude(id, () => idempotency.update(id, { reply }));
      return output;
    } catch (error) {
      await this.#conclude(id, () => idempotency.delete({ id }));
      throw error;
    }
  }

  /** Returns nothing while the first request is still being served. */
  async #claim(id: string, inputDigest: string): Promise<"ours" | { output: unknown } | undefined> {
    const claim = { id, inputDigest, createdAt: new Date().toISOString() };
    try {
      await this.#store.idempotency.insert(claim);
      return "ours";
    } catch (error) {
      // The row may have been stored although the reply was lost.
      if (hasCode(error, "store_unavailable"))
        void this.#conclude(id, () => this.#store.idempotency.delete({ ...claim, reply: null }));
      if (!hasCode(error, "conflict")) throw error;
    }
    const first = await this.#store.idempotency.find(id);
    if (first && first.inputDigest !== inputDigest) {
      throw new DroverError("conflict", "This Idempotency-Key was used for a different request. Use a new key.");
    }
    return first?.reply && this.#vault.open(first.reply);
  }

  /** A key that stays claimed holds up every retry for a day, so while the store is away this goes on in the background. */
  async #conclude(id: string, write: () => Promise<unknown>): Promise<void> {
    try {
      await write();
      this.#wakeups.notify(id);
    } catch (error) {
      if (hasCode(error, "store_unavailable")) setTimeout(() => this.#conclude(id, write), RETRY_MS).unref();
      else this.#log.warn({ error: messageOf(error) }, "An idempotency key was left claimed");
    }
  }

  async #sweep(): Promise<void> {
    if (Date.now() - this.#sweptAt < SWEEP_EVERY_MS) return;
    this.#sweptAt = Date.now();
    await this.#store.idempotency.delete({ createdAt: { below: new Date(Date.now() - KEPT_MS).toISOString() } });
  }
}
