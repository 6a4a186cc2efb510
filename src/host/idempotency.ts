import { createHash } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { DroverError, hasCode } from "../port/errors.ts";
import type { Store } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { Wakeups } from "./wakeups.ts";

const KEPT_MS = 24 * 60 * 60_000;
const SWEEP_EVERY_MS = 60_000;
const RETRY_MS = 100;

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
  #sweptAt = 0;

  constructor({ store, vault, wakeups }: { store: Store; vault: Vault; wakeups: Wakeups }) {
    this.#store = store;
    this.#vault = vault;
    this.#wakeups = wakeups;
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
    const [id, inputDigest] = [digest([...scope, key]), this.#vault.digest(input)];
    await this.#sweep();
    const claim = await this.#wakeups.until(id, () => this.#claim(id, inputDigest), signal);
    if (claim !== "ours") return claim.output as Output;
    try {
      const output = await work(id + inputDigest);
      const reply = this.#vault.seal({ output: output as unknown });
      await persistently(() => idempotency.update(id, { reply }));
      return output;
    } catch (error) {
      await persistently(() => idempotency.delete({ id }));
      throw error;
    } finally {
      this.#wakeups.notify(id);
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
        persistently(() => this.#store.idempotency.delete({ ...claim, reply: null })).then(
          () => this.#wakeups.notify(id),
          () => {},
        );
      if (!hasCode(error, "conflict")) throw error;
    }
    const first = await this.#store.idempotency.find(id);
    if (first && first.inputDigest !== inputDigest) {
      throw new DroverError("conflict", "This Idempotency-Key was used for a different request. Use a new key.");
    }
    return first?.reply && this.#vault.open(first.reply);
  }

  async #sweep(): Promise<void> {
    if (Date.now() - this.#sweptAt < SWEEP_EVERY_MS) return;
    this.#sweptAt = Date.now();
    await this.#store.idempotency.delete({ createdAt: { below: new Date(Date.now() - KEPT_MS).toISOString() } });
  }
}

/** A key that stays claimed holds up every retry for a day, so these writes wait out a store that is away. */
async function persistently(write: () => Promise<unknown>): Promise<void> {
  while (true) {
    try {
      return void (await write());
    } catch (error) {
      if (!hasCode(error, "store_unavailable")) throw error;
      await setTimeout(RETRY_MS);
    }
  }
}

function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}
