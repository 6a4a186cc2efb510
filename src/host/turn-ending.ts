import type { EventOf, StreamEvent } from "../port/events.ts";
import type { Queries } from "../store/store.ts";
import type { SteerRow, ThreadRow } from "../store/tables.ts";
import { finalText } from "../turn/transcript.ts";
import type { TurnStream } from "../turn/turn-stream.ts";
import { decisionEvent } from "./decision-events.ts";
import { STOPPED } from "./decision-flow.ts";
import { settle } from "./decisions.ts";
import type { Append } from "./event-log.ts";
import { newId } from "./ids.ts";
import { hasEnded, insertTurn, startEvent } from "./turn-rows.ts";

export type Ending = Omit<EventOf<"agent_end">, "type" | "usage"> & { readonly anchor?: string };

export const INTERRUPTED: Ending = { status: "interrupted", stopReason: "interrupted" };

export interface EndingTurn {
  readonly turnId: string;
  /** Locked by the caller. */
  readonly thread: ThreadRow;
  /** What the turn's stored events amount to. */
  readonly record: Pick<TurnStream, "ledger" | "transcript">;
  readonly ending: Ending;
}

/**
 * Ends a turn, once: closes all that it left open and writes `agent_end` with the row. Every way of ending comes here, a
 * crash's too, so they all leave the same record.
 */
export async function endTurn(
  tx: Queries,
  append: Append,
  { turnId, thread, record, ending }: EndingTurn,
): Promise<void> {
  const turn = await tx.turns.get(turnId);
  if (hasEnded(turn)) return;
  const { ledger, transcript } = record;
  const { anchor, status, ...outcome } = { ...ending, usage: ledger.usage };

  const events: StreamEvent[] = ledger.started ? [] : [startEvent(turn)];
  for (const open of await tx.decisions.all({ turnId })) {
    const decision = (await settle(tx, open.id, STOPPED)) ?? open;
    if (ledger.decisions.get(decision.id) === "pending") events.push(decisionEvent(decision));
    if (decision.sealedAnswers) await tx.decisions.update(decision.id, { sealedAnswers: null });
  }
  events.push(...ledger.closingEvents(status));
  for (const steer of await tx.steers.all({ turnId, status: ["queued", "delivering"] })) {
    if (ledger.acceptedSteers.has(steer.id)) await tx.steers.update(steer.id, { status: "accepted" });
    else events.push(await handBack(tx, thread, steer));
  }
  events.push({ type: "agent_end", status, ...outcome });

  if (turn.status === "running") await tx.usage.addTurn(turn, outcome.usage);
  const end = (await append({ threadId: thread.id, turnId }, events)).at(-1);
  await tx.turns.update(turnId, {
    status,
    // Files may weigh many megabytes, which every list and fork of the turn would load.
    request: { ...turn.request, images: undefined, attachments: undefined },
    outcome: { ...outcome, text: finalText(transcript.messages()) },
    forkPoint: turn.status === "running" ? { anchor, state: thread.state } : undefined,
    suspension: null,
    endEventId: end?.id,
    endedAt: end?.at,
  });
}

async function handBack(tx: Queries, thread: ThreadRow, steer: SteerRow): Promise<EventOf<"steer_returned">> {
  const { id, request, ifReturned } = steer;
  const queuedTurnId = ifReturned === "queue" ? newId("trn") : undefined;
  if (queuedTurnId) await insertTurn(tx, thread, { id: queuedTurnId, kind: "prompt", status: "queued", request });
  await tx.steers.update(id, { status: "returned", queuedTurnId });
  const reason = "The turn ended before the runtime took it in.";
  return {
    type: "steer_returned",
    steerId: id,
    text: request.prompt ?? "",
    actor: request.actor,
    reason,
    queuedTurnId,
  };
}
