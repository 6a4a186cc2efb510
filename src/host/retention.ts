import { setImmediate } from "node:timers/promises";
import { messageOf } from "../port/errors.ts";
import { keepRunning } from "./chores.ts";
import { atHolder } from "./replicas/at-holder.ts";
import type { Replicas } from "./replicas/replicas.ts";
import { loadAgentScope } from "./scope.ts";
import { type ThreadServices, type Threads, unusedSince } from "./threads.ts";

const DAY_MS = 24 * 60 * 60_000;
const AT_ONCE = 500;

export interface RetentionServices extends Pick<ThreadServices, "store" | "wakeups" | "containers" | "runner" | "log"> {
  readonly threads: Threads;
  readonly replicas?: Replicas;
}

interface Sweep {
  readonly since: string;
  readonly signal: AbortSignal;
}

/** Each hour, deletes the threads that have had no turn and no change for `days`. Their usage totals stay. */
export async function enforceRetention(
  services: RetentionServices,
  { days, signal }: { days?: number; signal: AbortSignal },
): Promise<void> {
  if (!days) return;
  const options = { what: "Deleting old threads", log: services.log, signal, everyMs: DAY_MS / 24 };
  const since = (): string => new Date(Date.now() - days * DAY_MS).toISOString();
  await keepRunning(() => deleteOldThreads(services, { since: since(), signal }), options);
}

async function deleteOldThreads(services: RetentionServices, sweep: Sweep): Promise<void> {
  const { store, log } = services;
  while (!sweep.signal.aborted) {
    const threads = await store.threads.all(unusedSince(sweep.since), { limit: AT_ONCE });
    if (threads.length === 0) return;
    for (const agentId of new Set(threads.map(({ agentId }) => agentId))) {
      const ids = threads.filter((thread) => thread.agentId === agentId).map(({ id }) => id);
      await deleteOfAgent(services, { agentId, ids }, sweep);
    }
    log.info({ count: threads.length }, "Old threads were deleted");
  }
}

/** Removing session files starts the workspace. It is stopped again, or one sweep could leave hundreds running. */
async function deleteOfAgent(
  { store, wakeups, containers, runner, threads, replicas, log }: RetentionServices,
  { agentId, ids }: { agentId: string; ids: readonly string[] },
  { since, signal }: Sweep,
): Promise<void> {
  if (!(await store.agents.count({ id: agentId }))) return;
  const { workspace } = await loadAgentScope(store, agentId);
  const wasRunning = containers.peek(workspace.id) !== undefined;
  for (const id of ids) {
    if (signal.aborted) return;
    const input = { id, ifUnusedSince: since };
    try {
      await atHolder(replicas, workspace, { name: "deleteThread", input, here: () => threads.deleteUnused(id, since) });
    } catch (error) {
      // The replica that has its files may be gone for good.
      await store.threads.delete({ ...unusedSince(since), id });
      log.warn({ threadId: id, error: messageOf(error) }, "A deleted thread's session files were not removed");
      wakeups.invalidate(id);
    }
    await setImmediate();
  }
  const isInUse =
    containers.peek(workspace.id)?.held || runner.where((scope) => scope.workspace.id === workspace.id).length > 0;
  if (!wasRunning && !isInUse) await containers.stop(workspace.id);
}
