/** Keeps turns from starting on something, named by its id, while it is being changed or read. */
export class Gates {
  readonly #held = new Map<string, Promise<unknown>>();

  /** Runs `work` once earlier holders are done. Turns that start meanwhile wait for it. */
  hold<Result>(id: string, work: () => Promise<Result>): Promise<Result> {
    const result = this.passed([id]).then(work);
    const released = result
      .catch(() => {})
      .finally(() => {
        if (this.#held.get(id) === released) this.#held.delete(id);
      });
    this.#held.set(id, released);
    return result;
  }

  /** Resolves when those who hold any of these now are done. */
  async passed(ids: readonly (string | undefined)[]): Promise<void> {
    await Promise.all(ids.map((id) => id && this.#held.get(id)));
  }
}
