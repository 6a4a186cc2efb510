/** A session's stored updates. They hold what Grok never sends live: the steers that it took in, and prompts' indices. */

import type { ThreadContext } from "agent-drover/driver";
import type { AcpConnection } from "../acp/index.ts";
import { type LogEntry, LogPage } from "./wire.ts";

const PAGE_SIZE = 500;
const TIMEOUT_MS = 30_000;

/** The session need not be open. */
export interface LoggedSession {
  readonly id: string;
  readonly connection: AcpConnection;
  readonly thread: ThreadContext;
}

export async function logLength(session: LoggedSession): Promise<number> {
  return (await readPage(session, { offset: 0, limit: 1 })).totalCount;
}

export async function readLog(session: LoggedSession, from = 0): Promise<LogEntry[]> {
  const entries: LogEntry[] = [];
  for (let offset = from; ; offset += PAGE_SIZE) {
    const { updates, hasMore } = await readPage(session, { offset, limit: PAGE_SIZE });
    entries.push(...updates.flatMap((entry) => entry?.params.update ?? []));
    if (!hasMore || updates.length === 0) return entries;
  }
}

function readPage(
  { id, connection, thread }: LoggedSession,
  page: { offset: number; limit: number },
): Promise<LogPage> {
  const params = { sessionId: id, cwd: thread.agent.workspace.root, ...page };
  return connection.rpc.request("_x.ai/session/updates", params, { result: LogPage, timeoutMs: TIMEOUT_MS });
}
