import type { SteerInput, Steering } from "../port/prompt.ts";

export interface SteerQueue<Steer> {
  /** Takes the oldest steer that waits. A steer is taken once: it is never offered again. */
  take(): Promise<Steer | undefined>;
  /** Called at the very place in the turn where the runtime consumed it. */
  accepted(steer: Steer): void;
  failed(error: unknown): void;
}

/**
 * Delivers one turn's steers to its driver, in order and one at a time. It stops at the first that the runtime does not
 * consume, so that a later one cannot overtake it; whatever is left is handed back when the turn ends.
 */
export class SteeringPump<Steer extends Pick<SteerInput, "id" | "text">> implements Steering {
  readonly #queue: SteerQueue<Steer>;
  #deliver: ((steer: SteerInput) => Promise<void>) | undefined;
  #pumping: Promise<void> = Promise.resolve();
  #mayHaveSteers: boolean;
  #stopped = false;

  /** `hasBacklog`: steers may have been stored before this pump existed. */
  constructor(queue: SteerQueue<Steer>, { hasBacklog = false } = {}) {
    this.#queue = queue;
    this.#mayHaveSteers = hasBacklog;
  }

  open(deliver: (steer: SteerInput) => Promise<void>): void {
    this.#deliver = deliver;
    if (this.#mayHaveSteers) this.wake();
  }

  close(): Promise<void> {
    this.#deliver = undefined;
    return this.#pumping;
  }

  /** Says that a steer was added to the queue. */
  wake(): void {
    this.#mayHaveSteers = true;
    this.#pumping = this.#pumping
      .then(() => this.#pump())
      .catch((error: unknown) => {
        this.#stopped = true;
        this.#queue.failed(error);
      });
  }

  async #pump(): Promise<void> {
    while (this.#deliver && !this.#stopped) {
      const steer = await this.#queue.take();
      if (!steer) return;
      let consumed = false;
      await this.#deliver?.({
        id: steer.id,
        text: steer.text,
        consumed: () => {
          if (!consumed) this.#queue.accepted(steer);
          consumed = true;
        },
      });
      this.#stopped = !consumed;
    }
  }
}
