import {
  type ApprovalCall,
  type ApprovalOutcome,
  addUsage,
  type ContextSize,
  type DecisionOptions,
  type DriverEvent,
  type Failure,
  NO_USAGE,
  onAbort,
  type Questionnaire,
  type QuestionOutcome,
  type ThreadContext,
  type TurnChannel,
  type Usage,
} from "agent-drover/driver";

export type Speech = "text" | "reasoning";

const WHOLE = Symbol("a message that nothing more belongs to");

export interface TurnSource extends TurnChannel {
  readonly turnId: string;
  readonly signal: AbortSignal;
  unpriced(): void;
}

/** One Drover turn's output. It stays usable after its end: what comes then is filed under it as late. */
export class AcpTurn implements TurnChannel {
  readonly id: string;
  /** Says that a model call's cost will not be reported. */
  readonly unpriced: () => void;
  readonly #thread: ThreadContext;
  readonly #stop = new AbortController();
  readonly #listening: Disposable;
  #channel: TurnChannel;
  #ended = false;
  #failure?: Failure;
  #usage = NO_USAGE;
  #speaking?: Speech;
  #messageId?: string | typeof WHOLE;
  #unsettled = { text: "", reasoning: "" };

  constructor(source: TurnSource, thread: ThreadContext) {
    this.id = source.turnId;
    this.unpriced = () => source.unpriced();
    this.#channel = source;
    this.#thread = thread;
    this.#listening = onAbort(source.signal, () => this.#stop.abort(source.signal.reason));
  }

  /** Aborts on an interrupt, and on `fail`. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get ended(): boolean {
    return this.#ended;
  }

  get failure(): Failure | undefined {
    return this.#failure;
  }

  emit(event: DriverEvent): void {
    this.#channel.emit(event);
    if (event.type === "tool_call_start" && !event.parentToolCallId) this.#endPiece();
  }

  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome> {
    return this.#channel.approve(call, this.#untilStopped(options));
  }

  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome> {
    return this.#channel.ask(card, this.#untilStopped(options));
  }

  /** ACP marks no ends: a piece is whole when another kind of output, or another message, begins. */
  say(speech: Speech, delta: string, messageId?: string): void {
    if (delta === "") return;
    if (speech !== this.#speaking || messageId !== this.#messageId) this.#endPiece();
    this.#speaking = speech;
    this.#messageId = messageId;
    this.#unsettled[speech] += delta;
    this.emit({ type: `${speech}_delta`, delta });
  }

  /** What was said so far is whole, and can no longer be retracted. A tool call's start does this too. */
  endMessage(): void {
    // A call that follows the text is part of the same message, so `text_end` waits to see what comes next.
    if (this.#speaking === "text") this.#messageId = WHOLE;
    else this.#endPiece();
    this.#unsettled = { text: "", reasoning: "" };
  }

  /** Takes back all that was said since the last `endMessage`, because the agent will say it again. */
  retractMessage(): void {
    const { text, reasoning } = this.#unsettled;
    if (text || reasoning) this.emit({ type: "text_retracted", text, reasoning: reasoning || undefined });
    this.#unsettled = { text: "", reasoning: "" };
  }

  /** Adds to what the turn has spent. */
  spend(usage: Partial<Usage>, context?: ContextSize): void {
    this.#usage = addUsage(this.#usage, { ...NO_USAGE, ...usage });
    this.emit({ type: "usage_update", usage: this.#usage, context });
  }

  /** Stops the native turn, and fails with this whatever the agent then replies. */
  fail(failure: Failure): void {
    if (this.#ended || this.signal.aborted) return;
    this.#failure = failure;
    this.#stop.abort(failure);
  }

  /** For the core. */
  close(): void {
    this.#endPiece();
    this.#ended = true;
    this.#channel = this.#thread.late(this.id);
    this.#listening[Symbol.dispose]();
  }

  /** An agent that waits for a card cannot confirm a cancel, and the host does not know of a `fail` yet. */
  #untilStopped(options: DecisionOptions = {}): DecisionOptions {
    return { ...options, signal: options.signal ? AbortSignal.any([options.signal, this.signal]) : this.signal };
  }

  #endPiece(): void {
    if (this.#speaking) this.emit({ type: `${this.#speaking}_end` });
    this.#speaking = undefined;
  }
}
