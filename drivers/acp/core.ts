import {
  type AgentContext,
  abortable,
  Failure,
  hasCode,
  IdleSessions,
  type Lease,
  type PromptInput,
  type ThreadContext,
  type TurnResult,
} from "agent-drover/driver";
import { ColdStarts } from "./cold-starts.ts";
import { AcpConnection } from "./connection.ts";
import type { AcpExtension } from "./extension.ts";
import { openSession, setupOf } from "./open-session.ts";
import { runPrompt } from "./prompt.ts";
import type { AcpSession } from "./session.ts";
import { stateOf } from "./state.ts";

/** Keeps a session's process alive until disposed. */
export interface SessionLease extends Disposable {
  readonly session: AcpSession;
}

/** Finds or opens the process and the session for a thread. A driver and its capabilities share one. */
export class AcpCore<Settings = unknown> {
  readonly extension: AcpExtension<Settings>;
  /** By thread. An entry goes when its session closes or its process ends. */
  readonly #sessions = new Map<string, AcpSession>();
  readonly #idleOn = new WeakMap<AcpConnection, IdleSessions>();
  readonly #coldStarts = new ColdStarts();
  readonly #opening = new Map<string, Promise<unknown>>();

  constructor(extension: AcpExtension<Settings>) {
    this.extension = extension;
  }

  async prompt(input: PromptInput<Settings>): Promise<TurnResult> {
    using lease = await this.open(input.thread, input.signal);
    return await runPrompt(lease.session, input);
  }

  /** Leases the thread's process, or without a thread one that serves the agent as a whole. */
  async connect(
    agent: AgentContext<Settings>,
    signal: AbortSignal,
    thread?: ThreadContext<Settings>,
  ): Promise<Lease<AcpConnection>> {
    const { extension } = this;
    const own = extension.sharesProcess?.(agent) ? undefined : thread;
    const dependency = extension.dependency?.(agent);
    const launcher = dependency && (await abortable(agent.launchers.resolve(dependency), signal));
    const { projectConfig, workspace } = agent;
    const tools = [own?.tools?.url, own?.tools?.revision];
    return agent.processes.lease(
      {
        key: { name: extension.runtime, threadId: own?.id },
        fingerprint: [launcher?.path, projectConfig, workspace.networkOpen, tools, extension.fingerprint?.(agent, own)],
        start: (scope) => {
          const start = (): Promise<AcpConnection> =>
            AcpConnection.start(extension, { agent, thread: own, launcher }, scope);
          return extension.startsAloneWhenCold ? this.#coldStarts.run(agent.id, scope.signal, start) : start();
        },
        stop: (connection) => connection.stop(),
      },
      signal,
    );
  }

  /** Leases the session that the thread's state names, or a new one, which is not saved until a turn uses it. */
  open(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<SessionLease> {
    this.#retireIfSpent(thread);
    return this.#lease(thread, signal, (connection) => this.#sessionOn(connection, thread));
  }

  /** Like `open`, for work that makes no sense on a new session. */
  async openExisting(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<SessionLease> {
    if (!stateOf(thread).sessionId) throw new Failure("thread_unavailable", "The thread has had no turn yet.");
    return this.open(thread, signal);
  }

  /**
   * A session to read from. One that is open is taken as it is, since a turn may have begun on it after `thread` was
   * loaded. If the thread's own is lost, a new one stands in.
   */
  async inspect(thread: ThreadContext<Settings>, signal: AbortSignal): Promise<SessionLease> {
    const session = this.#live(thread);
    if (session) return { session, [Symbol.dispose]: () => {} };
    const open = (connection: AcpConnection): Promise<AcpSession> =>
      this.#sessionOn(connection, thread).catch((error: unknown) => {
        if (!hasCode(error, "history_lost")) throw error;
        return this.#sessionOn(connection, { ...thread, state: {} });
      });
    return this.#lease(thread, signal, async (connection) => this.#live(thread) ?? open(connection));
  }

  /** The thread's session, if it is open. It starts nothing and keeps nothing alive. */
  peek(thread: ThreadContext<Settings>): AcpSession | undefined {
    const session = this.#live(thread);
    return session && isThreads(session, thread) ? session : undefined;
  }

  /** Closes the thread's session, if it is open. */
  release(thread: ThreadContext<Settings>): Promise<void> {
    return this.#inOrder(thread.id, async () => this.#sessions.get(thread.id)?.close());
  }

  #live({ id }: ThreadContext<Settings>): AcpSession | undefined {
    const session = this.#sessions.get(id);
    return session?.connection.scope.signal.aborted ? undefined : session;
  }

  async #lease(
    thread: ThreadContext<Settings>,
    signal: AbortSignal,
    find: (connection: AcpConnection) => Promise<AcpSession>,
  ): Promise<SessionLease> {
    const lease = await this.connect(thread.agent, signal, thread);
    const use = this.#idleSessionsOf(lease.client).use(thread.id);
    const release = (): void => {
      use[Symbol.dispose]();
      lease[Symbol.dispose]();
    };
    try {
      const finding = this.#inOrder(thread.id, () => find(lease.client));
      return { session: await abortable(finding, signal), [Symbol.dispose]: release };
    } catch (error) {
      release();
      throw error;
    }
  }

  async #sessionOn(connection: AcpConnection, thread: ThreadContext<Settings>): Promise<AcpSession> {
    const open = this.peek(thread);
    if (open?.connection === connection && open.setup === setupOf(connection, thread)) {
      open.thread = thread;
      return open;
    }
    // Left open on another process, it would answer from a stale context.
    await this.#sessions.get(thread.id)?.close();
    const session = await openSession(connection, thread);
    this.#sessions.set(thread.id, session);
    void session.closed.promise.then(
      () => this.#sessions.get(thread.id) === session && this.#sessions.delete(thread.id),
    );
    return session;
  }

  #idleSessionsOf(connection: AcpConnection): IdleSessions {
    const idle: IdleSessions =
      this.#idleOn.get(connection) ??
      new IdleSessions((id) =>
        this.#inOrder(id, async () => {
          const session = this.#sessions.get(id);
          if (session?.connection !== connection) return true;
          if (!session.canRest || idle.isInUse(id)) return false;
          await session.close();
          return true;
        }),
      );
    this.#idleOn.set(connection, idle);
    return idle;
  }

  /** An agent that cannot close a session would keep each old one, so a thread's next session gets a new process. */
  #retireIfSpent(thread: ThreadContext<Settings>): void {
    const { connection } = this.#sessions.get(thread.id) ?? {};
    if (!connection || this.peek(thread) || this.extension.sharesProcess?.(thread.agent)) return;
    if (!connection.handshake.agentCapabilities.sessionCapabilities?.close) connection.scope.retire();
  }

  /** A standby, a control and a prompt may all want a thread's session at once. */
  #inOrder<Result>(threadId: string, work: () => Promise<Result>): Promise<Result> {
    const done = (this.#opening.get(threadId) ?? Promise.resolve()).then(work, work);
    const forget = (): boolean => this.#opening.get(threadId) === done && this.#opening.delete(threadId);
    this.#opening.set(threadId, done);
    done.then(forget, forget);
    return done;
  }
}

/** A thread with no state takes a session that is new, and no other. */
function isThreads(session: AcpSession, thread: ThreadContext): boolean {
  const { sessionId } = stateOf(thread);
  return sessionId ? sessionId === session.id : !session.used && !stateOf(session.thread).sessionId;
}
