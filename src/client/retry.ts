import { abortable } from "../port/abort.ts";
import { DroverError, messageOf } from "../port/errors.ts";

const FIRST_DELAY_MS = 50;
const MAX_DELAY_MS = 2000;

export interface RetryOptions {
  readonly url: string;
  readonly signal: AbortSignal;
  patienceMs(): number;
}

/** Paces the tries of one request through one outage. */
export class Retry {
  readonly #options: RetryOptions;
  #firstFailedAt: number | undefined;
  #delayMs = FIRST_DELAY_MS;

  constructor(options: RetryOptions) {
    this.#options = options;
  }

  get hasFailed(): boolean {
    return this.#firstFailedAt !== undefined;
  }

  /** Resolves when it is time for the next try. Throws if the error is the service's answer, or patience has run out. */
  async after(error: unknown): Promise<void> {
    const { url, signal, patienceMs } = this.#options;
    signal.throwIfAborted();
    if (error instanceof DroverError && error.code !== "closed" && error.code !== "store_unavailable") throw error;
    this.#firstFailedAt ??= Date.now();
    if (Date.now() - this.#firstFailedAt >= patienceMs()) {
      const reason = messageOf(error instanceof Error ? (error.cause ?? error) : error);
      throw new DroverError("service_unreachable", `Cannot reach Drover at ${url}: ${reason}.`, { cause: error });
    }
    // Clients that lost the service together should not all come back at once.
    const delayMs = this.#delayMs * (0.5 + Math.random() / 2);
    this.#delayMs = Math.min(this.#delayMs * 2, MAX_DELAY_MS);
    await abortable(new Promise((resolve) => setTimeout(resolve, delayMs)), signal);
  }
}
