import { messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Store } from "../store/store.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import { keepRunning } from "./chores.ts";
import { atHolder } from "./replicas/at-holder.ts";
import type { Replicas } from "./replicas/replicas.ts";
import type { Wakeups } from "./wakeups.ts";

/** The topic that is woken when a workspace's time may have come nearer. */
export const EXPIRY = "expiry";
/** Each removal starts its workspace once more, for its last diff. */
const AT_ONCE = 8;
const RETRY_MS = 60_000;
const MAX_SLEEP_MS = 3_600_000;

export interface ExpiryServices {
  readonly store: Store;
  readonly wakeups: Wakeups;
  readonly log: Logger;
  readonly replicas?: Replicas;
  readonly workspaces: { expire(id: string): Promise<void> };
}

export function expiryAfter(ttlSeconds: number): string {
  return new Date(Date.now() + ttlSeconds * 1000).toISOString();
}

/** Removes each workspace when its `ttl` has run out, also one whose time came while the service was down. */
export async function removeExpired(services: ExpiryServices, signal: AbortSignal): Promise<void> {
  const { store, wakeups, log } = services;
  const removing = new Map<string, Promise<void>>();
  const failed = new Set<string>();
  const wakeIn = (ms: number): NodeJS.Timeout => setTimeout(() => signal.aborted || wakeups.notify(EXPIRY), ms).unref();
  let timer: NodeJS.Timeout | undefined;

  async function remove(row: WorkspaceRow): Promise<void> {
    await expireAtOwner(services, row).catch((error: unknown) => {
      log.error({ workspaceId: row.id, error: messageOf(error) }, "An expired workspace was not removed");
      failed.add(row.id);
      setTimeout(() => failed.delete(row.id), RETRY_MS).unref();
      wakeIn(RETRY_MS + 1);
    });
    removing.delete(row.id);
    wakeIn(0);
  }

  async function sweep(): Promise<undefined> {
    const soon = { removedAt: null, expiresAt: { below: expiryAfter(MAX_SLEEP_MS / 1000) } };
    const rows = await store.workspaces.all(soon, { by: "expiresAt", limit: AT_ONCE + failed.size + 1 });
    let sleepMs = MAX_SLEEP_MS;
    for (const row of rows.filter(({ id }) => !removing.has(id) && !failed.has(id))) {
      const leftMs = Date.parse(row.expiresAt ?? "") - Date.now();
      if (leftMs >= 0) sleepMs = Math.min(sleepMs, leftMs + 1);
      else if (removing.size < AT_ONCE && !signal.aborted) removing.set(row.id, remove(row));
    }
    clearTimeout(timer);
    timer = wakeIn(sleepMs);
  }

  await keepRunning(() => wakeups.until(EXPIRY, sweep, signal), { what: "Removing expired workspaces", log, signal });
  clearTimeout(timer);
  await Promise.all(removing.values());
}

function expireAtOwner({ replicas, workspaces }: ExpiryServices, row: WorkspaceRow): Promise<void> {
  return atHolder(replicas, row, {
    name: "expireWorkspace",
    input: { id: row.id },
    here: () => workspaces.expire(row.id),
  });
}
