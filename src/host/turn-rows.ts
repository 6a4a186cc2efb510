import type { EventOf, TurnKind } from "../port/events.ts";
import type { TurnRequest } from "../resources/turn.ts";
import type { Queries } from "../store/store.ts";
import type { ThreadRow, TurnRow } from "../store/tables.ts";

export interface TurnDraft {
  readonly id: string;
  readonly kind: TurnKind;
  readonly status: "queued" | "running";
  readonly request: TurnRequest;
}

/** Call it with the thread locked. A running turn takes the thread's slot if that is free. */
export async function insertTurn(tx: Queries, thread: ThreadRow, draft: TurnDraft): Promise<TurnRow> {
  const { id: threadId, agentId, owner, lastEventId: afterEventId } = thread;
  const turn = await tx.turns.insert({ ...draft, threadId, agentId, owner, afterEventId });
  if (draft.status === "running") await tx.threads.update(threadId, { activeTurnId: turn.id }, { activeTurnId: null });
  return turn;
}

/** Call it with the thread locked. Gives the slot to the turn that has waited longest, or frees it. */
export async function passSlot(tx: Queries, threadId: string): Promise<TurnRow | undefined> {
  const next = await tx.turns.first({ threadId, status: "queued" });
  await tx.threads.update(threadId, { activeTurnId: next?.id ?? null });
  return next && tx.turns.update(next.id, { status: "running" });
}

export function startEvent({ kind, request }: Pick<TurnRow, "kind" | "request">): EventOf<"agent_start"> {
  return { type: "agent_start", kind, prompt: request.prompt, command: request.command, actor: request.actor };
}

export function hasEnded({ status }: TurnRow): boolean {
  return status !== "queued" && status !== "running";
}
