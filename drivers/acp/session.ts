import {
  type Command,
  deferred,
  Failure,
  type JsonObject,
  onAbort,
  type RequestOptions,
  type RpcId,
  type ThreadContext,
  withDeadline,
} from "agent-drover/driver";
import { AgentStartedTurn } from "./agent-turn.ts";
import { SessionChoices } from "./choices.ts";
import { serveRequest } from "./client/serve.ts";
import { Terminals } from "./client/terminals.ts";
import type { AcpConnection } from "./connection.ts";
import type { SessionHooks } from "./extension.ts";
import { type AcpState, stateOf } from "./state.ts";
import { type Origin, ToolCalls } from "./tool-calls.ts";
import { failureOf } from "./translate/outcome.ts";
import { type ToolContext, viewTool } from "./translate/tool-view.ts";
import { AcpTurn, type TurnSource } from "./turn.ts";
import { applyUpdate } from "./updates.ts";
import { SessionUpdate } from "./wire.ts";

const CONTROL_TIMEOUT_MS = 60_000;
/** How long an agent has to confirm a cancel or a close. */
const CONFIRM_MS = 5000;

export interface SessionOptions {
  readonly id: string;
  readonly connection: AcpConnection;
  readonly thread: ThreadContext;
  /** What it was opened with. */
  readonly setup: string;
  readonly tools: ToolContext;
}

/** One thread's native session, while it is open on a process. */
export class AcpSession {
  readonly id: string;
  readonly connection: AcpConnection;
  readonly setup: string;
  readonly hooks: SessionHooks;
  readonly calls: ToolCalls;
  readonly terminals = new Terminals();
  readonly choices = new SessionChoices((method, params, signal) => this.request(method, params, { signal }));
  /** Resolves when the agent first says which commands it has. It may never. */
  readonly advertised = deferred();
  readonly closed = deferred();
  /** As of its latest use. */
  thread: ThreadContext;
  /** What the next `save` stores. */
  state: AcpState;
  commands: readonly Command[] = [];
  /** Its history is being sent again, and is kept out of the stream. */
  replaying = false;
  /** A turn has run on it since it was opened. */
  used = false;
  /** How often the agent has said that it compacted, since it was opened. */
  compactions = 0;
  readonly #children = new Map<string, Origin | undefined>();
  readonly #requests = new Map<RpcId, AbortController>();
  #saved?: string;
  #askedTurn?: AcpTurn;
  #agentTurn?: AgentStartedTurn;

  constructor({ id, connection, thread, setup, tools }: SessionOptions) {
    const { extension } = connection;
    this.id = id;
    this.connection = connection;
    this.thread = thread;
    this.setup = setup;
    this.state = { ...stateOf(thread), sessionId: id };
    this.calls = new ToolCalls((call) => {
      const standard = viewTool(call, tools);
      if (this.terminals.reportElsewhere(call)) return { ...standard, hidden: true };
      return extension.viewTool?.(call, standard, tools) ?? standard;
    });
    this.hooks = extension.attach?.(this) ?? {};
  }

  /** Where output goes now. A turn that the agent started comes before a prompt, which waits behind it. */
  get turn(): AcpTurn | undefined {
    return this.agentTurn?.turn ?? this.#askedTurn;
  }

  get agentTurn(): AgentStartedTurn | undefined {
    return this.#agentTurn?.turn.ended ? undefined : this.#agentTurn;
  }

  /** Whether closing it frees its memory, and loses nothing. */
  get canRest(): boolean {
    const { sessionCapabilities, loadSession } = this.connection.handshake.agentCapabilities;
    const canReopen = Boolean(sessionCapabilities?.close && (sessionCapabilities.resume || loadSession));
    return canReopen && !this.turn && !this.serving && this.calls.all().length === 0;
  }

  /** Adds the session's id to `params`. Unless told otherwise, it waits for a minute. */
  request<Result = unknown>(method: string, params: JsonObject, options?: RequestOptions<Result>): Promise<Result> {
    const limited = { timeoutMs: CONTROL_TIMEOUT_MS, ...options };
    return this.connection.rpc.request(method, { sessionId: this.id, ...params }, limited);
  }

  /** Stores the state with these fields, if that changes anything. */
  async save(fields?: JsonObject): Promise<void> {
    this.state = { ...this.state, ...fields, displaced: this.choices.displaced };
    const json = JSON.stringify(this.state);
    if (json !== this.#saved) await this.thread.saveState(this.state);
    this.#saved = json;
  }

  /** Runs work that the host asked for as a turn: it gets the session's output, and an interrupt cancels it. */
  async runTurn<Result>(source: TurnSource, work: (turn: AcpTurn) => Promise<Result>): Promise<Result> {
    source.signal.throwIfAborted();
    if (!this.hooks.marksAgentTurns) this.agentTurn?.end({ stopReason: "end_turn" });
    const turn = new AcpTurn(source, this.thread);
    this.#askedTurn = turn;
    this.used = true;
    try {
      const result = await this.cancelOnAbort(turn, work(turn));
      if (turn.failure) throw turn.failure;
      return result;
    } catch (error) {
      throw turn.failure ?? this.classify(error);
    } finally {
      this.#askedTurn = undefined;
      await this.endTurn(turn);
    }
  }

  /** Begins a turn that the agent started, and ends the one before it. Output goes there until it is ended. */
  beginAgentTurn(): AgentStartedTurn {
    this.agentTurn?.end({ stopReason: "end_turn" });
    this.#agentTurn = new AgentStartedTurn(this);
    return this.#agentTurn;
  }

  /** Attributes a child session's output to an open call. With none, its calls are the turn's and its words are left out. */
  adopt(childId: string, parentToolCallId?: string): void {
    const turn = this.calls.get(parentToolCallId ?? "")?.turn ?? this.turn;
    this.#children.set(childId, turn && { turn, parentToolCallId });
    this.connection.route(childId, this);
  }

  hasChild(id: string): boolean {
    return this.#children.has(id);
  }

  /** Whose output a message with this session id is. With `begin`, output that nobody asked for begins a turn. */
  originOf(sessionId: unknown, begin = false): Origin | undefined {
    if (sessionId !== this.id) return this.#children.get(String(sessionId));
    const unasked = begin && !this.turn && this.used && !this.hooks.marksAgentTurns;
    const turn = unasked ? this.beginAgentTurn().turn : this.turn;
    return turn && { turn };
  }

  /** Turns an `RpcError` into a `Failure`. Other errors pass unchanged. */
  classify(error: unknown): unknown {
    return failureOf(error, this.connection.extension);
  }

  /** Resolves once the agent can no longer answer from it, so that it may be opened elsewhere. */
  async close(): Promise<void> {
    const { handshake, scope } = this.connection;
    try {
      if (handshake.agentCapabilities.sessionCapabilities?.close) {
        await this.request("session/close", {}, { timeoutMs: CONFIRM_MS });
      }
    } catch {
      scope.retire();
    }
    this.discard(new Failure("process_exited", "The agent's session was closed."));
    await this.terminals.kill();
  }

  /** For the core, from here on. */
  onNotification(method: string, params: JsonObject): void {
    if (this.hooks.onNotification?.(method, params) || method !== "session/update") return;
    const update = SessionUpdate.safeParse(params.update).data;
    if (update) applyUpdate(this, update, params.sessionId);
    this.agentTurn?.heard();
  }

  onRequest(method: string, params: JsonObject, id: RpcId): Promise<unknown> | undefined {
    const request = new AbortController();
    const answer =
      this.hooks.onRequest?.(method, params, request.signal) ?? serveRequest(this, method, params, request.signal);
    if (answer) this.#requests.set(id, request);
    return answer?.finally(() => {
      this.#requests.delete(id);
      this.agentTurn?.heard();
    });
  }

  /** The agent waits for us. */
  get serving(): boolean {
    return this.#requests.size > 0;
  }

  withdraw(requestId: unknown): void {
    for (const [id, request] of this.#requests) if (id === requestId) request.abort();
  }

  discard(reason: Failure): void {
    this.connection.unroute(this);
    this.agentTurn?.fail(reason);
    for (const request of this.#requests.values()) request.abort(reason);
    void this.terminals.kill();
    this.closed.resolve();
  }

  /** An agent that doesn't confirm a cancel may still be at work, so its process is given up. */
  async cancelOnAbort<Result>(turn: AcpTurn, work: Promise<Result>): Promise<Result> {
    const { rpc, scope } = this.connection;
    const unconfirmed = new Failure("runtime_stalled", "The agent did not stop when it was told to.");
    const stopped = deferred<Result>();
    using _ = onAbort(turn.signal, () => {
      rpc.notify("session/cancel", { sessionId: this.id });
      void this.terminals.kill(turn);
      stopped.resolve(withDeadline(work, CONFIRM_MS, () => unconfirmed));
    });
    try {
      return await Promise.race([work, stopped.promise]);
    } catch (error) {
      if (error !== unconfirmed) throw error;
      scope.retire();
      await (this.connection.sessions.length > 1 ? this.close() : scope.close(unconfirmed));
      throw error;
    }
  }

  async endTurn(turn: AcpTurn): Promise<void> {
    this.calls.endTurn(turn);
    turn.close();
    if (turn.signal.aborted) await this.terminals.kill(turn);
  }
}
