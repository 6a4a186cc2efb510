/** Calls `onIdle` once nothing has used a thing for a while. */
export class Activity {
  readonly #timer: NodeJS.Timeout;
  #uses = 0;
  /** From when `onIdle` is called to the next use. */
  isIdle = false;

  constructor(idleMs: number, onIdle: () => void) {
    this.#timer = setTimeout(() => {
      this.isIdle = this.#uses === 0;
      if (this.isIdle) onIdle();
    }, idleMs).unref();
  }

  touch(): void {
    this.isIdle = false;
    this.#timer.refresh();
  }

  use(): Disposable {
    this.#uses += 1;
    this.isIdle = false;
    return disposable(() => {
      this.#uses -= 1;
      this.touch();
    });
  }

  end(): void {
    clearTimeout(this.#timer);
  }
}

/** Runs `dispose` at most once. */
export function disposable(dispose: () => void): Disposable {
  let disposed = false;
  return {
    [Symbol.dispose](): void {
      if (!disposed) dispose();
      disposed = true;
    },
  };
}
