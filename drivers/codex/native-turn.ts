import { type DriverEvent, deferred, type Failure, RpcError, type SteerInput, type Usage } from "agent-drover/driver";
import { endingOf, failureOf, type NativeEnding } from "./failures.ts";
import { literal } from "./input.ts";
import type { NativeThread } from "./native-thread.ts";
import type { ToolCall } from "./tool-calls.ts";
import { Translator, underCall } from "./translate.ts";
import type { Turn } from "./turn.ts";
import { contextOf } from "./usage.ts";
import { type Item, type Notification, Terminal, type TokenUsage } from "./wire.ts";

/** How long `turn/completed` may lag behind a final error. */
const FINAL_ERROR_MS = 2000;

export interface NativeTurnOptions {
  readonly id: string;
  readonly thread: NativeThread;
  /** The turn of Drover's that it is part of. */
  readonly turn: Turn;
  /** Set for a sub-agent's turn. */
  readonly parentToolCallId?: string;
  onEnd?(ending: NativeEnding): void;
}

/** One of Codex's turns. It lives on after its end, for as long as one of its commands does. */
export class NativeTurn {
  readonly id: string;
  readonly thread: NativeThread;
  readonly turn: Turn;
  readonly parentToolCallId: string | undefined;
  running = true;
  lastMessage: string | undefined;
  proposedPlan: { readonly id: string; readonly text: string } | undefined;
  /** It took a steer in, and has said nothing since. */
  owesReply = false;
  readonly #onEnd: NativeTurnOptions["onEnd"];
  readonly #translator: Translator;
  readonly #steers = new Map<string, () => void>();
  readonly #ended = deferred<NativeEnding>();
  /** No lease covers a command or a sub-agent that outlasts its turn, or a turn that Codex began by itself. */
  readonly #hold: Disposable;
  #fault: Failure | undefined;
  #stopping: Promise<void> | undefined;

  readonly ended = this.#ended.promise;

  constructor({ id, thread, turn, parentToolCallId, onEnd }: NativeTurnOptions) {
    this.id = id;
    this.thread = thread;
    this.turn = turn;
    this.parentToolCallId = parentToolCallId;
    this.#onEnd = onEnd;
    this.#translator = new Translator(turn.session.context.tools?.name);
    this.#hold = thread.server.scope.hold();
    turn.add(this);
  }

  get openCalls(): ReadonlyMap<string, ToolCall> {
    return this.#translator.openCalls;
  }

  /** It runs, or one of its commands does. No other kind of item goes on after its turn. */
  get isBusy(): boolean {
    return this.running || [...this.openCalls.values()].some(({ toolName }) => toolName === "exec");
  }

  notified(notification: Notification): void {
    for (const event of this.#translator.translate(notification)) this.emit(event);
    const { method, params } = notification;
    if (method === "item/started") this.#itemStarted(params.item);
    else if (method === "item/completed") this.#itemCompleted(params.item);
    else if (method === "turn/completed") this.#end(endingOf(params.turn));
    else if (method === "error" && !params.willRetry) {
      setTimeout(() => this.fail(failureOf(params.error)), FINAL_ERROR_MS).unref();
    }
  }

  emit(event: DriverEvent): void {
    const shown = this.parentToolCallId ? underCall(this.parentToolCallId, event) : event;
    if (shown) this.turn.outlet.emit(shown);
  }

  spent(usage: Usage, report: TokenUsage): void {
    this.turn.spent(usage, this.parentToolCallId ? undefined : contextOf(report));
  }

  /** Resolves with whether Codex took the text in. Its reply only says that it is queued, and an interrupt drops the queue. */
  async steer({ id, text, consumed }: SteerInput): Promise<boolean> {
    const taken = deferred<boolean>();
    this.#steers.set(id, () => {
      consumed();
      taken.resolve(true);
    });
    const params = { threadId: this.thread.id, expectedTurnId: this.id, clientUserMessageId: id, input: literal(text) };
    // A refusal means that this turn is ending, or is of a kind that takes no input.
    this.thread.server.request("turn/steer", params).catch(() => {});
    return Promise.race([taken.promise, this.ended.then(() => false)]);
  }

  /** Ends it with a failure that Codex has not reported, or has not followed up. */
  fail(failure: Failure): void {
    if (!this.running) return;
    this.#fault ??= failure;
    if (this.parentToolCallId) this.stop().catch(() => {});
    else this.turn.fail(failure);
  }

  /** Interrupts it and ends its commands, which Codex 0.177 would leave running. Those of other turns are spared. */
  stop(): Promise<void> {
    this.#stopping ??= this.#stop();
    return this.#stopping;
  }

  /** Its thread or its process is gone, and so are its commands. */
  abandon(failure: Failure | undefined): void {
    this.#cancelCalls();
    this.#end({ stopReason: "interrupted", failure });
  }

  async #stop(): Promise<void> {
    const { server, id: threadId } = this.thread;
    if (this.running) {
      await server.request("turn/interrupt", { threadId, turnId: this.id }).catch((error: unknown) => {
        if (!(error instanceof RpcError)) throw error;
        this.#end({ stopReason: "interrupted" });
      });
      await this.ended;
    }
    if (this.openCalls.size === 0) return;
    const terminals = await server.list("thread/backgroundTerminals/list", { threadId }, Terminal);
    const own = terminals.filter(({ itemId }) => this.openCalls.has(itemId));
    await Promise.all(
      own.map(({ processId }) => server.request("thread/backgroundTerminals/terminate", { threadId, processId })),
    );
    this.#cancelCalls();
  }

  #itemStarted(item: Item): void {
    const take = item.type === "userMessage" && item.clientId ? this.#steers.get(item.clientId) : undefined;
    this.owesReply = take !== undefined;
    take?.();
  }

  #itemCompleted(item: Item): void {
    if (item.type === "agentMessage") this.lastMessage = item.text;
    else if (item.type === "plan") this.proposedPlan = item;
    this.turn.observe(item, this);
    this.#releaseIfDone();
  }

  #cancelCalls(): void {
    for (const event of this.#translator.cancelCalls()) this.emit(event);
    this.#releaseIfDone();
  }

  #end({ stopReason, failure }: NativeEnding): void {
    if (!this.running) return;
    const ending = { stopReason, failure: this.#fault ?? failure };
    this.running = false;
    this.#onEnd?.(ending);
    this.#ended.resolve(ending);
    this.#releaseIfDone();
  }

  #releaseIfDone(): void {
    if (!this.isBusy) this.#hold[Symbol.dispose]();
  }
}
