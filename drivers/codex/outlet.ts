import type {
  ApprovalCall,
  ApprovalOutcome,
  DecisionOptions,
  DriverEvent,
  Questionnaire,
  QuestionOutcome,
  TurnChannel,
} from "agent-drover/driver";

/** A turn's way out, which stays the same object when the turn ends and its commands and sub-agents go on. */
export class Outlet implements TurnChannel {
  /** Set when the turn is cut short: a call that fails from then on was cancelled, and nothing comes late. */
  stopped = false;
  readonly #late: () => TurnChannel;
  readonly #openCalls = new Set<string>();
  #live: TurnChannel | undefined;

  constructor(live: TurnChannel, late: () => TurnChannel) {
    this.#live = live;
    this.#late = late;
  }

  end(): void {
    this.#live = undefined;
  }

  emit(event: DriverEvent): void {
    if (!this.#live) this.#emitLate(event);
    else if (event.type === "tool_call_end") {
      this.#openCalls.delete(event.toolCallId);
      this.#live.emit(this.stopped && event.status !== "completed" ? { ...event, status: "cancelled" } : event);
    } else {
      if (event.type === "tool_call_start") this.#openCalls.add(event.toolCallId);
      this.#live.emit(event);
    }
  }

  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome> {
    return this.#decide((channel) => channel.approve(call, options), options);
  }

  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome> {
    return this.#decide((channel) => channel.ask(card, options), options);
  }

  #emitLate(event: DriverEvent): void {
    if (this.stopped) return;
    const wasBackgrounded = event.type === "tool_call_end" && this.#openCalls.delete(event.toolCallId);
    this.#late().emit(wasBackgrounded ? { ...event, type: "tool_call_late_result" } : event);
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
