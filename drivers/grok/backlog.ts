/** Puts off the handling of a session's messages, and keeps their order. */
export class Backlog {
  #waiting?: (() => void)[];

  get holding(): boolean {
    return this.#waiting !== undefined;
  }

  /** With nothing to wait for, it holds nothing. */
  holdUntil(settled: Promise<unknown> | undefined): void {
    if (!settled) return;
    const waiting: (() => void)[] = [];
    const release = (): void => {
      this.#waiting = undefined;
      // A message may begin the next hold.
      for (const handle of waiting) this.add(handle);
    };
    this.#waiting = waiting;
    settled.then(release, release);
  }

  add(handle: () => void): void {
    if (this.#waiting) this.#waiting.push(handle);
    else handle();
  }
}
