import { setImmediate } from "node:timers/promises";
import type { Logger } from "../port/log.ts";
import type { Store } from "../store/store.ts";
import type { ChangeTracker } from "./changes/tracker.ts";
import { keepRunning } from "./chores.ts";
import type { Wakeups } from "./wakeups.ts";

const DAY_MS = 24 * 60 * 60_000;
const AT_ONCE = 500;

export interface RetentionServices {
  readonly store: Store;
  readonly wakeups: Wakeups;
  readonly tracker: ChangeTracker;
  readonly log: Logger;
}

/** Each hour, deletes the threads that have had no turn and no change for `days`. Their usage totals stay. */
export async function enforceRetention(
  services: RetentionServices,
  { days, signal }: { days?: number; signal: AbortSignal },
): Promise<void> {
  const options = { what: "Deleting old threads", log: services.log, signal, everyMs: DAY_MS / 24 };
  if (days) await keepRunning(() => deleteOldThreads(services, { days, signal }), options);
}

async function deleteOldThreads(
  { store, wakeups, tracker, log }: RetentionServices,
  { days, signal }: { days: number; signal: AbortSignal },
): Promise<void> {
  const unused = { activeTurnId: null, updatedAt: { below: new Date(Date.now() - days * DAY_MS).toISOString() } };
  while (!signal.aborted) {
    const threads = await store.threads.all(unused, { limit: AT_ONCE });
    if (threads.length === 0) return;
    for (const { id } of threads) {
      // The condition again, for a thread that has been prompted since.
      await store.threads.delete({ ...unused, id });
      wakeups.invalidate(id);
      await setImmediate();
    }
    const agentIds = [...new Set(threads.map(({ agentId }) => agentId))];
    for (const workspaceId of new Set(await store.agents.column("workspaceId", { id: agentIds })))
      tracker.pruner.afterDeletion(workspaceId);
    log.info({ count: threads.length }, "Old threads were deleted");
  }
}
