import { randomUUID } from "node:crypto";
import {
  type AgentProcess,
  type Deferred,
  deferred,
  elicit,
  type Failure,
  type JsonObject,
  onAbort,
  type ProcessScope,
  type ThreadContext,
} from "agent-drover/driver";
import type { Choices } from "./choices.ts";
import { ControlChannel } from "./control.ts";
import { decidePermission, deny } from "./permissions.ts";
import { Spending } from "./spending.ts";
import { State } from "./state.ts";
import { Tasks } from "./tasks.ts";
import { startupFailure } from "./translate/ending.ts";
import { Turn } from "./turn.ts";
import { Handshake, type OutputFrame, type Request, type SlashCommand, type SystemFrame } from "./wire.ts";

export interface SessionOptions {
  readonly id: string;
  readonly thread: ThreadContext;
  readonly choices: Choices;
  readonly scope: ProcessScope;
}

/** A user message that was sent and has not begun. */
interface Queued {
  readonly turn: Turn;
  readonly onStart?: () => void;
  readonly done: Deferred<void>;
}

/** The native turn that is running, and the Drover turn that it is part of. */
interface Running {
  readonly turn: Turn;
  readonly done: Deferred<void>;
}

/** One Claude Code process with its one native session. It reads all the time, and gives each frame to its own turn. */
export class Session {
  readonly id: string;
  readonly control: ControlChannel;
  state: State;
  commands: readonly SlashCommand[] = [];
  readonly #scope: ProcessScope;
  readonly #choices: Choices;
  readonly #tasks: Tasks;
  readonly #spending: Spending;
  readonly #queued = new Map<string, Queued>();
  /** As the latest turn had it. */
  #thread: ThreadContext;
  /** It may call the endpoint already: the CLI checks the name of a model that it does not know. */
  #preparing: Turn | undefined;
  #running: Running | undefined;
  #startupFailure: Failure | undefined;

  constructor(process: AgentProcess, { id, thread, choices, scope }: SessionOptions) {
    this.id = id;
    this.#thread = thread;
    this.state = State.parse(thread.state);
    this.#choices = choices;
    this.#scope = scope;
    this.control = new ControlChannel(process, {
      scope,
      log: thread.agent.log,
      onOutput: (frame) => this.#route(frame),
      onRequest: (request, signal) => this.#answer(request, signal),
    });
    this.#tasks = new Tasks(this.control, scope);
    this.#spending = new Spending(this.control);
    void this.control.closed.then((failure) => {
      for (const { done } of this.#queued.values()) done.reject(failure);
      this.#running?.done.reject(failure);
      this.#tasks.cancelAll();
    });
  }

  async initialize(fields: JsonObject): Promise<Handshake> {
    const reply = await this.control.request("initialize", fields).catch((failure: unknown) => {
      throw this.#startupFailure ?? failure;
    });
    const handshake = Handshake.parse(reply);
    this.commands = handshake.commands;
    if (this.state.sessionId ?? this.state.forkOf) await this.#spending.takeOver();
    return handshake;
  }

  /** Whether this is the session that a thread with this state has. */
  serves({ sessionId, forkOf }: State): boolean {
    return sessionId === this.state.sessionId && forkOf === this.state.forkOf;
  }

  /** Applies the model, effort, mode and tools of a turn that is about to be sent. */
  async prepare(turn: Turn): Promise<void> {
    this.#thread = turn.thread;
    this.#preparing = turn;
    try {
      turn.emit(...(await this.#choices.apply(turn.thread, this.control)));
    } catch (error) {
      throw turn.fault ?? error;
    } finally {
      this.#preparing = undefined;
    }
  }

  /**
   * Sends a user message. `onStart` is called from the reader as the CLI takes it in. Resolves at the end of the native
   * turn that did, or as soon as an interrupt has dropped the message.
   */
  send(turn: Turn, message: JsonObject, onStart?: () => void): Promise<void> {
    const uuid = randomUUID();
    const done = deferred();
    this.control.send({ type: "user", uuid, parent_tool_use_id: null, ...message });
    this.#queued.set(uuid, { turn, onStart, done });
    return done.promise;
  }

  /** Waits for `work`, which an abort of `signal` interrupts. Then no command of the turn is left running. */
  async supervise(turn: Turn, signal: AbortSignal, work: Promise<void>): Promise<void> {
    using _listening = onAbort(signal, () => this.#interrupt());
    await work;
    await turn.decided();
    if (signal.aborted || turn.fault) await this.#tasks.stopThoseOf(turn);
    await this.#remember(turn.thread, turn.translator.anchor);
  }

  async save(thread: ThreadContext, change: State): Promise<void> {
    this.state = { ...this.state, ...change };
    await thread.saveState(this.state);
  }

  /** The CLI would retry such a fault for minutes. */
  onBrokerFault(failure: Failure): void {
    const turn = this.#running?.turn ?? this.#preparing;
    if (turn) turn.fault = failure;
    if (this.#running) this.#interrupt();
  }

  /** Without `cancel_queued`, a message that waits would still run. A process that has ended needs no interrupt. */
  #interrupt(): void {
    this.control.request("interrupt", { cancel_queued: true }).catch(() => {});
  }

  async #remember(thread: ThreadContext, anchor: string | undefined): Promise<void> {
    if (anchor) await this.save(thread, { sessionId: this.id, forkOf: undefined, anchor });
  }

  #route(frame: OutputFrame): void {
    if (frame.type === "result" && !this.#spending.settle(frame)) return;
    if (frame.type === "command_lifecycle") this.#onLifecycle(frame.command_uuid, frame.state);
    if (frame.type === "system") this.#onSystem(frame);
    const parent = "parent_tool_use_id" in frame && frame.parent_tool_use_id;
    const turn = parent ? this.#tasks.turnOf(parent) : this.#running?.turn;
    turn?.emit(...turn.translator.translate(frame));
    if (frame.type === "user" && this.#running) void this.#spending.report(this.#running.turn);
    if (frame.type !== "result") return;
    if (this.#running) this.#running.done.resolve();
    else this.#startupFailure = startupFailure(frame);
    this.#running = undefined;
  }

  #onLifecycle(uuid: string, state: string): void {
    const message = this.#queued.get(uuid);
    if (!message || state === "queued") return;
    this.#queued.delete(uuid);
    message.done.resolve(state === "started" ? this.#begin(uuid, message) : undefined);
  }

  /** A message has begun a native turn, or joined the one that runs. Returns that turn's end. */
  #begin(uuid: string, { turn, onStart }: Queued): Promise<void> {
    if (this.#running?.turn !== turn) {
      // Where it joins a turn that the agent began, the rest of that is its answer.
      this.#running?.done.resolve();
      this.#running = { turn, done: deferred() };
    }
    turn.translator.anchor ??= uuid;
    onStart?.();
    return this.#running.done.promise;
  }

  #onSystem(frame: SystemFrame): void {
    switch (frame.subtype) {
      case "init":
        if (this.#running) this.#onOwnTurn(this.#running.turn);
        else void this.#followAgentTurn();
        break;
      case "status":
        this.#choices.mode = frame.permissionMode ?? this.#choices.mode;
        break;
      case "commands_changed":
        this.commands = frame.commands;
        break;
      default:
        this.#tasks.observe(frame, this.#running?.turn);
    }
  }

  /** From its first turn on, a session is on disk. Should this write fail, the one at the turn's end reports it. */
  #onOwnTurn({ thread, translator }: Turn): void {
    if (!this.state.sessionId) this.#remember(thread, translator.anchor).catch(() => {});
  }

  /** No message of ours began this turn: the agent is taking up the result of background work. */
  async #followAgentTurn(): Promise<void> {
    using _hold = this.#scope.hold();
    const agentTurn = this.#thread.beginTurn();
    using turn = new Turn(this.#thread, agentTurn);
    this.#running = { turn, done: deferred() };
    try {
      await this.supervise(turn, agentTurn.signal, this.#running.done.promise);
      agentTurn.end(turn.result());
    } catch (error) {
      agentTurn.fail(error);
    }
  }

  async #answer(request: Request, signal: AbortSignal): Promise<object> {
    if (request.subtype === "elicitation") {
      if (!this.#running) return { action: "cancel" };
      return elicit(this.#running.turn, { ...request, requestedSchema: request.requested_schema }, { signal });
    }
    const subagent = this.#tasks.byId(request.agent_id);
    const turn = subagent?.turn ?? this.#running?.turn;
    if (!turn) return deny("No turn is running.");
    const bypass = this.#thread.permissionMode === "bypassPermissions" && this.#choices.mode !== "plan";
    return decidePermission(request, { turn, signal, bypass, parentToolCallId: subagent?.toolCallId });
  }
}
