import type { TurnChannel } from "../port/context.ts";
import type {
  ApprovalCall,
  ApprovalOutcome,
  DecisionOptions,
  Questionnaire,
  QuestionOutcome,
} from "../port/decisions.ts";
import type { DriverEvent } from "../port/events.ts";

/** A turn's way out, which stays the same object when the turn ends and its commands and sub-agents go on. */
export class Outlet implements TurnChannel {
  /** Set when the turn is cut short: a call that fails from then on was cancelled, and nothing comes late. */
  stopped = false;
  readonly #late: () => TurnChannel;
  #live: TurnChannel | undefined;

  constructor(live: TurnChannel, late: () => TurnChannel) {
    this.#live = live;
    this.#late = late;
  }

  end(): void {
    this.#live = undefined;
  }

  emit(event: DriverEvent): void {
    if (!this.stopped) (this.#live ?? this.#late()).emit(event);
    else if (event.type !== "tool_call_end" || event.status === "completed") this.#live?.emit(event);
    else this.#live?.emit({ ...event, status: "cancelled" });
  }

  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome> {
    return this.#decide((channel) => channel.approve(call, options), options);
  }

  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome> {
    return this.#decide((channel) => channel.ask(card, options), options);
  }

  /** The turn's end cancels its cards, but a sub-agent that goes on still needs its answer. */
  async #decide<Outcome extends ApprovalOutcome | QuestionOutcome>(
    put: (channel: TurnChannel) => Promise<Outcome>,
    options: DecisionOptions | undefined,
  ): Promise<Outcome | { status: "cancelled" }> {
    if (this.#live && !this.stopped) {
      const outcome = await put(this.#live);
      if (this.#live || outcome.status !== "cancelled") return outcome;
    }
    return this.stopped || options?.signal?.aborted ? { status: "cancelled" } : put(this.#late());
  }
}
