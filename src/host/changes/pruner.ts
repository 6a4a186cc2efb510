import { setImmediate } from "node:timers/promises";
import { messageOf } from "../../port/errors.ts";
import type { Store } from "../../store/store.ts";
import type { CheckpointRow } from "../../store/tables.ts";
import type { TrackerServices } from "./tracker.ts";

/** Each round reads all of a workspace's turns and rewrites its snapshots, so the deletions within this share one. */
const PAUSE_MS = 10 * 60_000;
const AT_ONCE = 500;

export interface PrunerServices extends TrackerServices {
  /** The time from which on a snapshot may be in use without being stored. */
  inUseSince(workspaceId: string): Promise<number>;
}

/** Removes the checkpoints that only deleted turns had a use for, and then the snapshots behind them. */
export class Pruner {
  readonly #services: PrunerServices;
  /** The workspaces that had a round within the pause, and whether another is wanted after it. */
  readonly #paused = new Map<string, boolean>();
  /** They were not running at their last round, and none is started for this. */
  readonly #owed = new Set<string>();
  #rounds: Promise<void> = Promise.resolve();
  #isClosed = false;

  constructor(services: PrunerServices) {
    this.#services = services;
  }

  afterDeletion(workspaceId: string): void {
    const isPaused = this.#paused.has(workspaceId);
    this.#paused.set(workspaceId, isPaused);
    if (isPaused) return;
    this.#rounds = this.#rounds.then(() => this.#round(workspaceId));
    setTimeout(() => {
      const isWanted = this.#paused.get(workspaceId);
      this.#paused.delete(workspaceId);
      if (isWanted) this.afterDeletion(workspaceId);
    }, PAUSE_MS).unref();
  }

  afterTurn(workspaceId: string): void {
    if (this.#owed.has(workspaceId)) this.afterDeletion(workspaceId);
  }

  forget(workspaceId: string): void {
    this.#owed.delete(workspaceId);
  }

  close(): void {
    this.#isClosed = true;
  }

  async #round(workspaceId: string): Promise<void> {
    const { store, containers, log, inUseSince } = this.#services;
    try {
      if (this.#isClosed || !((await dropUnneeded(store, workspaceId)) || this.#owed.has(workspaceId))) return;
      if (await store.workspaces.count({ id: workspaceId, removedAt: null })) this.#owed.add(workspaceId);
      const workspace = containers.peek(workspaceId);
      if (!workspace) return;
      const sparedSince = await inUseSince(workspaceId);
      const kept = await store.checkpoints.column("snapshot", { workspaceId });
      await workspace.snapshots.prune({ kept, spareMs: Date.now() - sparedSince });
      this.#owed.delete(workspaceId);
    } catch (error) {
      if (!this.#isClosed) log.warn({ workspaceId, error: messageOf(error) }, "Old snapshots were not removed");
    }
  }
}

/** Needed are the workspace's start, each turn's own, and the first after each turn's end. Says whether any went. */
async function dropUnneeded(store: Store, workspaceId: string): Promise<boolean> {
  const [first, ...later] = await store.checkpoints.all({ workspaceId });
  if (!first || later.length === 0) return false;
  const { ids, ends } = await turnsIn(store, workspaceId);
  let passed = 0;
  const followsAnEnd = ({ createdAt }: CheckpointRow): boolean => {
    const before = passed;
    while (passed < ends.length && (ends[passed] ?? "") <= createdAt) passed += 1;
    return passed > before;
  };
  followsAnEnd(first);
  const unneeded = later.filter((row) => !followsAnEnd(row) && !ids.has(row.id)).map(({ id }) => id);
  for await (const id of inPortions(unneeded)) await store.checkpoints.delete({ id });
  return unneeded.length > 0;
}

/** With their ends in order. A fork's copies have no checkpoints. */
async function turnsIn(store: Store, workspaceId: string): Promise<{ ids: Set<string>; ends: string[] }> {
  const [ids, ends] = [new Set<string>(), [] as string[]];
  for await (const agentId of inPortions(await store.agents.column("id", { workspaceId }))) {
    for await (const threadId of inPortions(await store.threads.column("id", { agentId }))) {
      const own = { threadId, copyOf: null };
      for (const id of await store.turns.column("id", own)) ids.add(id);
      for (const end of await store.turns.column("endedAt", own)) if (end) ends.push(end);
    }
  }
  return { ids, ends: ends.sort() };
}

/** SQLite answers within the tick, so this lets other work in between. */
async function* inPortions(ids: readonly string[]): AsyncGenerator<string[]> {
  for (let start = 0; start < ids.length; start += AT_ONCE) yield await setImmediate(ids.slice(start, start + AT_ONCE));
}
