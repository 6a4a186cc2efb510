import { abortable, Failure, IdleSessions, withDeadline } from "agent-drover/driver";
import { type AppServer, leaseAppServer } from "./app-server.ts";
import { fingerprintOf, loadSession, type Origin } from "./load-session.ts";
import type { Session } from "./session.ts";
import type { CodexThread } from "./settings.ts";
import { stateOf } from "./state.ts";

const CLOSE_MS = 10_000;

/**
 * By the id of Drover's thread, across processes: Codex lets only one process have a thread open, and an outdated
 * process lives on while it finishes other threads' turns. An entry is the last step of a queue, so steps never overlap.
 */
const sessions = new Map<string, Promise<Session | undefined>>();

const idleOn = new WeakMap<AppServer, IdleSessions>();

/** Keeps a session open, and its process alive, until disposed. */
export interface SessionLease extends Disposable {
  readonly session: Session;
}

export async function leaseSession(thread: CodexThread, signal: AbortSignal, origin?: Origin): Promise<SessionLease> {
  const lease = await leaseAppServer(thread.agent, signal);
  const use = idleSessionsOf(lease.client).use(thread.id);
  const release = (): void => {
    use[Symbol.dispose]();
    lease[Symbol.dispose]();
  };
  try {
    return { session: await openSession(lease.client, thread, signal, origin), [Symbol.dispose]: release };
  } catch (error) {
    release();
    throw error;
  }
}

/** The thread's session on `server`, opened anew if it is elsewhere or no longer fits. */
function openSession(server: AppServer, thread: CodexThread, signal: AbortSignal, origin?: Origin): Promise<Session> {
  const opening = replace(thread.id, async (current) => {
    // A turn that the agent began by itself is never taken for the answer to a prompt.
    while (current?.turn) await current.turn.ended;
    if (current && !origin && fits(current, server, thread)) return current;
    await close(current);
    const session = await loadSession(server, thread, origin);
    // An empty step drops the entry of a session that has closed.
    void session.thread.closed.then(() => replace(thread.id, async (latest) => latest));
    return session;
  });
  return abortable(opening, signal);
}

/** The thread's session, if one is open. It starts nothing. */
export async function findSession(thread: CodexThread): Promise<Session | undefined> {
  const session = await sessions.get(thread.id);
  return session?.thread.loaded ? session : undefined;
}

/** Works on the thread's session between or during turns. A running turn keeps the session that it has. */
export async function inspectSession<Result>(
  thread: CodexThread,
  signal: AbortSignal,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  const open = await findSession(thread);
  if (open?.turn) return work(open);
  using lease = await leaseSession(thread, signal);
  return await work(lease.session);
}

export async function closeSession(thread: CodexThread): Promise<void> {
  await replace(thread.id, async (current) => void (await close(current)));
}

function idleSessionsOf(server: AppServer): IdleSessions {
  const idle: IdleSessions =
    idleOn.get(server) ??
    new IdleSessions(async (id) => {
      const left = await replace(id, async (current) => {
        if (current?.thread.server !== server || current.isBusy || idle.isInUse(id)) return current;
        return void (await close(current));
      }).catch(() => undefined);
      return left?.thread.server !== server;
    });
  idleOn.set(server, idle);
  return idle;
}

function replace<Next extends Session | undefined>(
  id: string,
  step: (current: Session | undefined) => Promise<Next>,
): Promise<Next> {
  const previous = sessions.get(id) ?? Promise.resolve(undefined);
  const next = previous.then(step);
  const entry = next.catch(() => previous);
  sessions.set(id, entry);
  void entry.then((session) => {
    if (!session?.thread.loaded && sessions.get(id) === entry) sessions.delete(id);
  });
  return next;
}

function fits(session: Session, server: AppServer, thread: CodexThread): boolean {
  return (
    session.thread.server === server &&
    session.thread.loaded &&
    session.state.threadId === stateOf(thread).threadId &&
    session.fingerprint === fingerprintOf(thread)
  );
}

async function close(session: Session | undefined): Promise<void> {
  if (!session) return;
  const { scope } = session.thread.server;
  const stuck = (): Failure => new Failure("runtime_stalled", "Codex did not close the thread's earlier session.");
  try {
    if (!scope.signal.aborted) await withDeadline(session.close(), CLOSE_MS, stuck);
  } catch (error) {
    scope.retire();
    if (!scope.signal.aborted) throw error;
  }
  if (scope.signal.aborted) await scope.gone;
}
