import type { NewSessionRequest } from "@agentclientprotocol/sdk";
import { Failure, hasCode, RpcError, type ThreadContext } from "agent-drover/driver";
import type { AcpConnection } from "./connection.ts";
import { AcpSession } from "./session.ts";
import { stateOf } from "./state.ts";
import { failureOf } from "./translate/outcome.ts";
import { ErrorCodes, NewSession, SessionSetup } from "./wire.ts";

const OPEN_TIMEOUT_MS = 120_000;
/** The agent is too busy, or is shutting down. */
const PASSING: readonly number[] = [ErrorCodes.overloaded, ErrorCodes.cancelled];

/** What creating, restoring and forking a thread's session all send. */
export function sessionParams(connection: AcpConnection, thread: ThreadContext): NewSessionRequest {
  const { extension, handshake } = connection;
  const { mcpCapabilities, sessionCapabilities } = handshake.agentCapabilities;
  const { tools, agent } = thread;
  const text = sessionCapabilities?.systemPrompt && !extension.deliversInstructions ? agent.instructions : undefined;
  return {
    cwd: agent.workspace.root,
    mcpServers:
      tools && mcpCapabilities?.http && !extension.mountsTools
        ? [{ type: "http", name: tools.name, url: tools.url, headers: [] }]
        : [],
    systemPrompt: text ? { mode: "append", content: [{ type: "text", text }] } : undefined,
    _meta: extension.sessionMeta?.(thread, connection),
  };
}

/** An open session serves a thread for as long as this stays the same. */
export function setupOf(connection: AcpConnection, thread: ThreadContext): string {
  return JSON.stringify([sessionParams(connection, thread), thread.tools?.revision]);
}

/** Restores the session that the thread's state names, or creates one. It saves nothing. */
export async function openSession(connection: AcpConnection, thread: ThreadContext): Promise<AcpSession> {
  const { sessionId, displaced } = stateOf(thread);
  const params = sessionParams(connection, thread);
  const mount = thread.tools && { name: thread.tools.name, tools: (await thread.tools.list()).map(({ name }) => name) };
  const tools = { root: params.cwd, mount };
  await connection.extension.prepareSession?.(thread);
  const opened: NewSession = sessionId ? { sessionId } : await createSession(connection, params);
  const id = opened.sessionId;
  const session = new AcpSession({ id, connection, thread, tools, setup: setupOf(connection, thread) });
  session.replaying = sessionId !== undefined;
  connection.route(id, session);
  try {
    session.choices.begin(sessionId ? await restore(session, params) : opened, displaced);
    session.replaying = false;
    await session.hooks.opened?.(connection.scope.signal);
    return session;
  } catch (error) {
    session.discard(new Failure("process_exited", "The agent's session could not be opened."));
    throw session.classify(error);
  }
}

export async function createSession({ rpc, extension }: AcpConnection, params: NewSessionRequest): Promise<NewSession> {
  try {
    return await rpc.request("session/new", params, { result: NewSession, timeoutMs: OPEN_TIMEOUT_MS });
  } catch (error) {
    throw failureOf(error, extension);
  }
}

/** Only a refusal means that the history is lost. After a time-out, a crash or a failed sign-in it is still there. */
async function restore(session: AcpSession, params: NewSessionRequest): Promise<SessionSetup> {
  const { sessionCapabilities, loadSession } = session.connection.handshake.agentCapabilities;
  const methods = [sessionCapabilities?.resume && "session/resume", loadSession && "session/load"];
  let reason = "it can neither resume nor load a session";
  for (const method of methods.filter((each) => typeof each === "string")) {
    try {
      return await session.request(method, params, { result: SessionSetup.catch({}), timeoutMs: OPEN_TIMEOUT_MS });
    } catch (error) {
      const failure = session.classify(error);
      const refused = hasCode(failure, "runtime_error") || hasCode(failure, "history_lost");
      if (!(error instanceof RpcError && refused) || PASSING.includes(error.code)) throw failure;
      reason = failure.message;
    }
  }
  throw new Failure("history_lost", `The agent could not restore its session: ${reason}`);
}
