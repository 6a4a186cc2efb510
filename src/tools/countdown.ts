/** A timer that stands still while anything holds it paused. Dispose to cancel it. */
export class Countdown implements Disposable {
  readonly #expire: () => void;
  #remainingMs: number;
  #startedAt = 0;
  #pauses = 0;
  #timer?: NodeJS.Timeout;

  constructor(ms: number, expire: () => void) {
    this.#remainingMs = ms;
    this.#expire = expire;
    this.#start();
  }

  pause(): Disposable {
    if (this.#pauses++ === 0) {
      clearTimeout(this.#timer);
      this.#remainingMs -= performance.now() - this.#startedAt;
    }
    return {
      [Symbol.dispose]: () => {
        if (--this.#pauses === 0) this.#start();
      },
    };
  }

  [Symbol.dispose](): void {
    this.pause();
  }

  #start(): void {
    this.#startedAt = performance.now();
    this.#timer = setTimeout(this.#expire, Math.max(0, this.#remainingMs));
  }
}
