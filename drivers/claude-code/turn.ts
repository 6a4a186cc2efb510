import {
  type ApprovalCall,
  type ApprovalOutcome,
  type DecisionOptions,
  type DriverEvent,
  Failure,
  Outlet,
  type Questionnaire,
  type QuestionOutcome,
  type ThreadContext,
  type TurnChannel,
  type TurnInput,
  type TurnResult,
} from "agent-drover/driver";
import { Translator } from "./translate/translator.ts";

/** One Drover turn, which may span several native turns. Its background work still reports here after its end. */
export class Turn implements TurnChannel {
  readonly thread: ThreadContext;
  readonly translator: Translator;
  readonly hasBudget: boolean;
  /** What the broker saw go wrong with a model call, or why its process was closed. That says more than the CLI's own account. */
  fault: Failure | undefined;
  readonly #outlet: Outlet;
  readonly #cards = new Set<Promise<unknown>>();

  constructor(thread: ThreadContext, channel: TurnChannel & Pick<TurnInput, "turnId" | "hasBudget">) {
    this.thread = thread;
    this.translator = new Translator({ root: thread.agent.workspace.root, mount: thread.tools?.name });
    this.hasBudget = channel.hasBudget;
    const { turnId } = channel;
    this.#outlet = new Outlet(channel, () => thread.late(turnId));
  }

  emit(...events: readonly DriverEvent[]): void {
    for (const event of events) this.#outlet.emit(event);
  }

  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome> {
    return this.#track(this.#outlet.approve(call, options));
  }

  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome> {
    return this.#track(this.#outlet.ask(card, options));
  }

  /** A background sub-agent's card may be open when the reply is done, and the turn's end would cancel it. */
  async decided(): Promise<void> {
    while (this.#cards.size > 0) await Promise.all(this.#cards);
  }

  /** It failed or was stopped, so its open calls will be reported as cancelled. */
  get isCutShort(): boolean {
    const { ending } = this.translator;
    return this.fault !== undefined || ending instanceof Failure || ending?.stopReason === "interrupted";
  }

  /** How it went. With no native turn at all, it was stopped while its prompt still waited. */
  result(): TurnResult {
    const { ending = { stopReason: "interrupted" }, anchor } = this.translator;
    if (ending instanceof Failure) throw this.fault ?? ending;
    if (ending.stopReason === "interrupted" && this.fault) throw this.fault;
    return { ...ending, anchor };
  }

  /** Whatever it emits from now on is late output. */
  [Symbol.dispose](): void {
    this.#outlet.end();
  }

  #track<Outcome>(card: Promise<Outcome>): Promise<Outcome> {
    this.#cards.add(card);
    return card.finally(() => this.#cards.delete(card));
  }
}
