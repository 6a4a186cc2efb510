import { deferred, type Steering } from "agent-drover/driver";

/** Holds each steer until the loop reaches a place where it can take it in. */
export class SteerInbox {
  readonly #steering: Steering;
  #waiting?: { readonly text: string; consumed(): void; release(): void };

  constructor(steering: Steering) {
    this.#steering = steering;
    steering.open((steer) => {
      const { promise, resolve } = deferred();
      this.#waiting = { text: steer.text, consumed: () => steer.consumed(), release: resolve };
      return promise;
    });
  }

  get hasSteer(): boolean {
    return this.#waiting !== undefined;
  }

  /** The text of the steer that waits, if one does. It is then consumed. */
  take(): string[] {
    const steer = this.#waiting;
    this.#waiting = undefined;
    steer?.consumed();
    steer?.release();
    return steer ? [steer.text] : [];
  }

  /** Hands back a steer that still waits. */
  close(): Promise<void> {
    this.#waiting?.release();
    this.#waiting = undefined;
    return this.#steering.close();
  }
}
