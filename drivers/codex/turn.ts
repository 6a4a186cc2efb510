import { setTimeout as delay } from "node:timers/promises";
import {
  abortable,
  addUsage,
  type ContextSize,
  deferred,
  Failure,
  NO_USAGE,
  Outlet,
  onAbort,
  type SteerInput,
  type TurnInput,
  type Usage,
  withDeadline,
} from "agent-drover/driver";
import { AsideQuestions } from "./aside-questions.ts";
import type { NativeTurn } from "./native-turn.ts";
import type { Session } from "./session.ts";
import type { Item } from "./wire.ts";

const START_MS = 60_000;

export type TurnSource = Omit<TurnInput, "thread">;

/** One of Drover's turns: a row of native turns on the session's thread, and those of the sub-agents that they start. */
export class Turn {
  readonly session: Session;
  readonly outlet: Outlet;
  readonly questions = new AsideQuestions(this);
  readonly #source: TurnSource;
  readonly #halt = new AbortController();
  readonly #interruption: Disposable;
  readonly #natives: NativeTurn[] = [];
  /** Native turns that have started and that `next` has not yet taken. */
  readonly #waiting: NativeTurn[] = [];
  readonly #ended = deferred();
  #arrival = deferred();
  #starting: Promise<NativeTurn> | undefined;
  #usage: Usage = NO_USAGE;
  #context: ContextSize | undefined;
  #over = false;

  /** Aborts on an interrupt, on a fault, and at the end. */
  readonly signal: AbortSignal = this.#halt.signal;
  readonly ended = this.#ended.promise;

  constructor(session: Session, source: TurnSource) {
    this.session = session;
    this.#source = source;
    this.outlet = new Outlet(source, () => session.context.late(source.turnId));
    this.#interruption = onAbort(source.signal, () => this.fail(source.signal.reason));
  }

  /** The native turn that runs on the session's own thread now. */
  get running(): NativeTurn | undefined {
    return this.#natives.findLast(({ running, parentToolCallId }) => running && !parentToolCallId);
  }

  get interrupted(): boolean {
    return this.#source.signal.aborted;
  }

  /** Where a fork cuts the native thread to end with this turn. */
  get anchor(): string | undefined {
    return this.#natives.findLast(({ parentToolCallId }) => !parentToolCallId)?.id;
  }

  add(native: NativeTurn): void {
    this.#natives.push(native);
    // A sub-agent or a goal may go on while its turn is being stopped.
    if (this.outlet.stopped) native.stop().catch(() => {});
    if (native.parentToolCallId) return;
    this.#waiting.push(native);
    this.#arrival.resolve();
    this.#arrival = deferred();
  }

  /** The next native turn, once it has started. Without `begin`, it is one that Codex starts by itself. */
  next(begin?: () => Promise<unknown>): Promise<NativeTurn> {
    this.signal.throwIfAborted();
    const silent = (): Failure => new Failure("runtime_stalled", "Codex took the turn and did not start it.");
    this.#starting = withDeadline(this.#start(begin), START_MS, silent);
    return abortable(this.#starting, this.signal);
  }

  /** Codex has started a native turn that `next` has not taken. */
  get goesOn(): boolean {
    return this.#waiting.length > 0;
  }

  /** Gives Codex `ms` to start another native turn. */
  async linger(ms: number): Promise<void> {
    if (!this.goesOn)
      await abortable(Promise.race([this.#arrival.promise, delay(ms, undefined, { ref: false })]), this.signal);
  }

  /** Offers the text to each native turn from the running one on, and resolves with whether one took it in. */
  async steer(steer: SteerInput): Promise<boolean> {
    while (!this.signal.aborted) {
      const native = this.running;
      if (!native) await this.#arrival.promise;
      else if (await native.steer(steer)) return true;
    }
    return false;
  }

  observe(item: Item, native: NativeTurn): void {
    this.session.subAgents.observe(item, native);
    if (item.type === "agentMessage" && !native.parentToolCallId) this.questions.ask(item);
  }

  spent(usage: Usage, context: ContextSize | undefined): void {
    if (this.#over) return;
    this.#usage = addUsage(this.#usage, usage);
    this.#context = context ?? this.#context;
    this.outlet.emit({ type: "usage_update", usage: this.#usage, context: this.#context });
  }

  fail(reason: unknown): void {
    if (!this.signal.aborted) this.outlet.stopped = true;
    this.#halt.abort(reason);
  }

  /** Stops all that it set going. Codex 0.177 refuses to interrupt a turn that has not reported its start. */
  async stop(): Promise<void> {
    this.outlet.stopped = true;
    await this.#starting?.catch(() => {});
    await this.session.pauseGoal();
    await Promise.all(this.#natives.map((native) => native.stop()));
  }

  /** Gives up on native turns that would not stop, so that they keep no process alive. */
  abandon(): void {
    for (const native of this.#natives) native.abandon(undefined);
  }

  end(): void {
    this.#over = true;
    this.#ended.resolve();
    this.#interruption[Symbol.dispose]();
    this.#halt.abort();
    this.#arrival.resolve();
    this.outlet.end();
  }

  async #start(begin: (() => Promise<unknown>) | undefined): Promise<NativeTurn> {
    await begin?.();
    for (;;) {
      const native = this.#waiting.shift();
      if (native) return native;
      if (this.#over || !this.session.thread.loaded) throw this.signal.reason;
      await Promise.race([this.#arrival.promise, this.session.thread.closed]);
    }
  }
}
