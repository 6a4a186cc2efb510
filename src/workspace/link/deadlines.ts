import type { CallName } from "../bridge/protocol.ts";

const TICK_MS = 5000;
const QUICK_MS = 60_000;
const SLOW_MS = 15 * 60_000;

/** The calls that are not quick: their work grows with the project, or they wait for something else. */
const ALLOWED_MS: { readonly [Name in CallName | "ping"]?: number } = {
  list: SLOW_MS,
  remove: SLOW_MS,
  snapshot: SLOW_MS,
  compare: SLOW_MS,
  patch: SLOW_MS,
  restore: SLOW_MS,
  prune: SLOW_MS,
  wait: Number.POSITIVE_INFINITY,
  memoryKills: Number.POSITIVE_INFINITY,
  download: Number.POSITIVE_INFINITY,
  upload: Number.POSITIVE_INFINITY,
};

/** Notices a bridge that has stopped answering. It counts ticks, so time for which the service stood still is not held against it. */
export class Deadlines {
  readonly #open = new Set<{ readonly name: string; leftMs: number }>();
  readonly #onMissed: (name: string) => void;

  constructor(onMissed: (name: string) => void) {
    this.#onMissed = onMissed;
  }

  /** Dispose of it once the answer has come. */
  set(name: CallName | "ping"): Disposable {
    const deadline = { name, leftMs: ALLOWED_MS[name] ?? QUICK_MS };
    this.#open.add(deadline);
    return { [Symbol.dispose]: () => void this.#open.delete(deadline) };
  }

  /** Keeps time until `closed`. While any call is open it pings, which finds a frozen bridge behind a call that may wait. */
  async keep(ping: () => Promise<unknown>, closed: Promise<void>): Promise<void> {
    let isPinging = false;
    const pingOnce = async (): Promise<void> => {
      using _deadline = this.set("ping");
      isPinging = true;
      await ping();
      isPinging = false;
    };
    const timer = setInterval(() => {
      for (const deadline of this.#open) {
        deadline.leftMs -= TICK_MS;
        if (deadline.leftMs < 0) this.#onMissed(deadline.name);
      }
      if (this.#open.size > 0 && !isPinging) void pingOnce();
    }, TICK_MS).unref();
    await closed;
    clearInterval(timer);
  }
}
