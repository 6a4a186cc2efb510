import { Failure } from "../port/errors.ts";

export interface WatchdogOptions {
  readonly silenceMs: number;
  readonly toolSilenceMs: number;
  /** What the turn is waiting for at this moment. */
  waitingFor(): "person" | "tool" | "model";
  onStall(failure: Failure): void;
}

/** Reports a turn whose runtime has gone silent. Waiting for a person is not silence. */
export class Watchdog implements Disposable {
  readonly #options: WatchdogOptions;
  #lastSignOfLife = performance.now();
  #timer: NodeJS.Timeout;

  constructor(options: WatchdogOptions) {
    this.#options = options;
    this.#timer = this.#checkIn(options.silenceMs);
  }

  feed(): void {
    this.#lastSignOfLife = performance.now();
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
  }

  #check(): void {
    const { silenceMs, toolSilenceMs, waitingFor, onStall } = this.#options;
    const awaited = waitingFor();
    if (awaited === "person") this.feed();
    const allowedMs = awaited === "tool" ? toolSilenceMs : silenceMs;
    const leftMs = allowedMs - (performance.now() - this.#lastSignOfLife);
    if (leftMs > 0) {
      this.#timer = this.#checkIn(leftMs);
      return;
    }
    const [silent, setting] = awaited === "tool" ? ["A tool", "toolSilenceMs"] : ["The runtime", "silenceMs"];
    onStall(new Failure("runtime_stalled", `${silent} sent nothing for ${allowedMs / 1000} s (timeouts.${setting}).`));
  }

  /** Never later than the shorter limit, because what the turn waits for can change meanwhile. */
  #checkIn(ms: number): NodeJS.Timeout {
    return setTimeout(() => this.#check(), Math.min(ms, this.#options.silenceMs, this.#options.toolSilenceMs));
  }
}
