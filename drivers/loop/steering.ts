import { deferred, type Steering } from "agent-drover/driver";

type Fate = "take" | "hand_back";

/** Holds each steer until the loop reaches a place where it can take it in. */
export class SteerInbox {
  readonly #steering: Steering;
  readonly #taken: string[];
  #settle?: (fate: Fate) => void;
  /** Once it is closed, what becomes of a steer that was already on its way. */
  #finalFate?: Fate;

  /** The texts of the steers that it takes are added to `taken`. */
  constructor(steering: Steering, taken: string[]) {
    this.#steering = steering;
    this.#taken = taken;
    steering.open((steer) => {
      const settled = deferred();
      this.#settle = (fate) => {
        this.#settle = undefined;
        if (fate === "take") {
          steer.consumed();
          this.#taken.push(steer.text);
        }
        settled.resolve();
      };
      if (this.#finalFate) this.#settle(this.#finalFate);
      return settled.promise;
    });
  }

  get hasSteer(): boolean {
    return this.#settle !== undefined;
  }

  take(): void {
    this.#settle?.("take");
  }

  close(fate: Fate): Promise<void> {
    this.#finalFate = fate;
    const closing = this.#steering.close();
    this.#settle?.(fate);
    return closing;
  }
}
