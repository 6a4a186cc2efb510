import type { Store } from "../store/store.ts";
import { decisionEvent } from "./decision-events.ts";
import { STOPPED } from "./decision-flow.ts";
import { settle } from "./decisions.ts";
import type { EventLog } from "./event-log.ts";
import type { Runner } from "./runner.ts";
import { loadThreadScope } from "./scope.ts";
import { hasEnded } from "./turn-rows.ts";

export interface RecoveryServices {
  readonly store: Store;
  readonly events: EventLog;
  readonly runner: Runner;
}

export interface RecoveryOptions {
  /** Default: every agent. */
  readonly agentId?: readonly string[];
  /** Whether the turns that can go on do so here. */
  readonly goOn: boolean;
}

/**
 * Settles what the last process left. A turn that was running ends `interrupted` with what it had; one that was
 * suspended waits on; queued ones start.
 */
export async function recoverTurns(
  { store, events, runner }: RecoveryServices,
  { agentId, goOn }: RecoveryOptions,
): Promise<void> {
  for (const id of await store.turns.column("id", { status: "running", agentId })) {
    const turn = runner.find(id) ? undefined : await store.turns.first({ id, status: "running" });
    if (!turn) continue;
    const past = await store.events.ofTurn(turn);
    if (!turn.suspension) await runner.abandon(turn, past);
    else if (goOn) runner.start({ turn, past, scope: await loadThreadScope(store, turn.threadId) });
  }

  // What is still pending on an ended turn was asked by background work, which died with its process.
  for (const decision of await store.decisions.all({ status: "pending", agentId })) {
    if (!hasEnded(await store.turns.get(decision.turnId))) continue;
    await events.transaction(async (tx, append) => {
      const cancelled = await settle(tx, decision.id, STOPPED);
      if (cancelled) await append({ threadId: decision.threadId, turnId: decision.turnId }, [decisionEvent(cancelled)]);
    });
  }

  const queued = goOn ? await store.turns.column("threadId", { status: "queued", agentId }) : [];
  for (const threadId of new Set(queued)) await runner.advance(threadId);
}
