import {
  type AgentProcess,
  elicit,
  type Failure,
  type JsonObject,
  onAbort,
  type ProcessScope,
  type ProjectConfig,
  type ThreadContext,
} from "agent-drover/driver";
import type { Choices } from "./choices.ts";
import { ControlChannel } from "./control.ts";
import { NativeTurns } from "./native-turns.ts";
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

/** One Claude Code process with its one native session. It reads all the time, and gives each frame to its own turn. */
export class Session {
  readonly id: string;
  readonly control: ControlChannel;
  readonly turns: NativeTurns;
  state: State;
  commands: readonly SlashCommand[] = [];
  readonly #scope: ProcessScope;
  readonly #choices: Choices;
  readonly #tasks: Tasks;
  readonly #spending: Spending;
  /** As the latest turn had it. */
  #thread: ThreadContext;
  /** It may call the endpoint already: the CLI checks the name of a model that it does not know. */
  #preparing: Turn | undefined;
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
    this.turns = new NativeTurns(this.control);
    this.#tasks = new Tasks(this.control, scope);
    this.#spending = new Spending(this.control);
    // A CLI that is asked to end reports its turn as merely interrupted.
    onAbort(scope.signal, () => {
      if (this.turns.running) this.turns.running.fault ??= scope.signal.reason;
    });
    void this.control.closed.then(() => this.#tasks.cancelAll());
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

  /** What the repository could configure when the process started. */
  get projectConfig(): ProjectConfig {
    return this.#thread.agent.projectConfig;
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

  /** Waits for `work`, which an abort of `signal` interrupts. A turn that does not complete leaves no task running. */
  async supervise(turn: Turn, signal: AbortSignal, work: Promise<void>): Promise<void> {
    using _listening = onAbort(signal, () => this.turns.interrupt(turn));
    await work;
    if (!turn.isCutShort) await turn.decided();
    if (signal.aborted || turn.isCutShort) await this.#tasks.stopThoseOf(turn);
    await this.#remember(turn.thread, turn.translator.anchor);
  }

  async save(thread: ThreadContext, change: State): Promise<void> {
    this.state = { ...this.state, ...change };
    await thread.saveState(this.state);
  }

  /** The CLI would retry such a fault for minutes. */
  onBrokerFault(failure: Failure): void {
    const { running } = this.turns;
    const turn = running ?? this.#preparing;
    if (turn) turn.fault = failure;
    if (running) this.turns.interrupt(running);
  }

  async #remember(thread: ThreadContext, anchor: string | undefined): Promise<void> {
    if (anchor) await this.save(thread, { sessionId: this.id, forkOf: undefined, anchor });
  }

  #route(frame: OutputFrame): void {
    if (frame.type === "result" && !this.#spending.settle(frame)) return;
    if (frame.type === "command_lifecycle") this.turns.onLifecycle(frame.command_uuid, frame.state);
    if (frame.type === "system") this.#onSystem(frame);
    const { running } = this.turns;
    const parent = "parent_tool_use_id" in frame && frame.parent_tool_use_id;
    const turn = parent ? this.#tasks.turnOf(parent) : running;
    turn?.emit(...turn.translator.translate(frame));
    if (frame.type === "user" && running) void this.#spending.report(running);
    if (frame.type !== "result") return;
    if (running) this.turns.onResult();
    else this.#startupFailure = startupFailure(frame);
  }

  #onSystem(frame: SystemFrame): void {
    switch (frame.subtype) {
      case "init":
        if (this.turns.running) this.#onOwnTurn(this.turns.running);
        else void this.#followAgentTurn();
        break;
      case "status":
        this.#choices.mode = frame.permissionMode ?? this.#choices.mode;
        break;
      case "model_refusal_fallback":
        this.#choices.forgetModel();
        break;
      case "commands_changed":
        this.commands = frame.commands;
        break;
      default:
        this.#tasks.observe(frame, this.turns.running);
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
    try {
      await this.supervise(turn, agentTurn.signal, this.turns.begin(turn));
      agentTurn.end(turn.result());
    } catch (error) {
      agentTurn.fail(error);
    }
  }

  async #answer(request: Request, signal: AbortSignal): Promise<object> {
    if (request.subtype === "elicitation") {
      if (!this.turns.running) return { action: "cancel" };
      return elicit(this.turns.running, { ...request, requestedSchema: request.requested_schema }, { signal });
    }
    const subagent = this.#tasks.byId(request.agent_id);
    const turn = subagent?.turn ?? this.turns.running;
    if (!turn) return deny("No turn is running.");
    const bypass = this.#thread.permissionMode === "bypassPermissions" && this.#choices.mode !== "plan";
    return decidePermission(request, { turn, signal, bypass, parentToolCallId: subagent?.toolCallId });
  }
}
