import type { Queries } from "../store/store.ts";
import type { NewRow } from "../store/table.ts";
import type { AgentRow, CredentialRow, ThreadRow, WorkspaceRow } from "../store/tables.ts";

/** An agent with what it stands on, as the store had them at one moment. */
export interface AgentScope {
  readonly agent: AgentRow;
  readonly workspace: WorkspaceRow;
  /** Absent if the agent names none, or one that was deleted. */
  readonly credential?: CredentialRow;
}

export interface ThreadScope extends AgentScope {
  /** It may not be stored yet, for a session that opens ahead of its thread. */
  readonly thread: NewRow<ThreadRow>;
}

export async function loadAgentScope(db: Queries, agentId: string): Promise<AgentScope> {
  const agent = await db.agents.get(agentId);
  const workspace = await db.workspaces.get(agent.workspaceId);
  return {
    agent,
    workspace,
    credential: agent.credentialId ? await db.credentials.find(agent.credentialId) : undefined,
  };
}

export async function loadThreadScope(db: Queries, threadId: string): Promise<ThreadScope> {
  const thread = await db.threads.get(threadId);
  return { ...(await loadAgentScope(db, thread.agentId)), thread };
}

export function unsavedThread(id: string, agentId: string): NewRow<ThreadRow> {
  return { id, agentId, metadata: {}, settings: {}, state: {}, grants: [], lastEventId: 0 };
}
