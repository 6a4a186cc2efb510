/** On each process. Opening one again takes some tens of milliseconds. */
export const MAX_IDLE_SESSIONS = 16;

/** A busy agent's shared process never idles, so it would keep every session. This closes the least recently used. */
export class IdleSessions {
  readonly #close: (threadId: string) => Promise<boolean>;
  readonly #users = new Map<string, number>();
  /** The least recently used first. */
  readonly #idle = new Set<string>();

  /** `close` spares a session that `isInUse` or has background work, and then resolves with false. It never rejects. */
  constructor(close: (threadId: string) => Promise<boolean>) {
    this.#close = close;
  }

  /** Call it before opening the thread's session, which then stays open at least until this is disposed. */
  use(threadId: string): Disposable {
    this.#idle.delete(threadId);
    this.#users.set(threadId, (this.#users.get(threadId) ?? 0) + 1);
    return { [Symbol.dispose]: () => this.#leave(threadId) };
  }

  isInUse(threadId: string): boolean {
    return this.#users.has(threadId);
  }

  #leave(threadId: string): void {
    const others = (this.#users.get(threadId) ?? 1) - 1;
    if (others > 0) return void this.#users.set(threadId, others);
    this.#users.delete(threadId);
    this.#idle.add(threadId);
    for (const oldest of [...this.#idle].slice(0, -MAX_IDLE_SESSIONS)) {
      this.#idle.delete(oldest);
      void this.#close(oldest).then((isClosed) => isClosed || this.isInUse(oldest) || this.#idle.add(oldest));
    }
  }
}
