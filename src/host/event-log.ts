import { setImmediate, setTimeout } from "node:timers/promises";
import { DroverError, messageOf } from "../port/errors.ts";
import type { StoredEvent, StreamEvent } from "../port/events.ts";
import type { Logger } from "../port/log.ts";
import type { TurnPlace } from "../store/event-table.ts";
import type { Queries, Store } from "../store/store.ts";
import { feedTopicsOf } from "./feeds.ts";
import type { Wakeups } from "./wakeups.ts";

const PAGE_SIZE = 256;
const RETRY_MS = 500;

export type Append = (place: TurnPlace, events: readonly StreamEvent[]) => Promise<StoredEvent[]>;

export interface FollowOptions {
  readonly threadId: string;
  readonly after: number;
  readonly signal?: AbortSignal;
}

/** All that a follower holds: however far it falls behind, it costs one commit's events and reads the rest back. */
interface Follower {
  latest?: StoredEvent[];
}

/** Stores events, and only then shows them. */
export class EventLog {
  readonly #store: Store;
  readonly #wakeups: Wakeups;
  readonly #log: Logger;
  readonly #followers = new Map<string, Set<Follower>>();
  #next: { readonly writes: [TurnPlace, readonly StreamEvent[]][]; readonly stored: Promise<void> } | undefined;
  readonly #commits = new Set<Promise<void>>();
  #closing = false;

  constructor({ store, wakeups, log }: { store: Store; wakeups: Wakeups; log: Logger }) {
    this.#store = store;
    this.#wakeups = wakeups;
    this.#log = log;
    wakeups.onInvalid((threadId) => {
      const outdated = threadId ? [this.#followers.get(threadId) ?? []] : this.#followers.values();
      for (const followers of outdated) for (const follower of followers) follower.latest = undefined;
    });
  }

  /** All threads' appends of one tick share a commit. Never rejects: it waits for a store that is failing. */
  append(place: TurnPlace, events: readonly StreamEvent[]): Promise<void> {
    if (!this.#next) {
      const stored: Promise<void> = this.#commitNext().finally(() => this.#commits.delete(stored));
      this.#commits.add(stored);
      this.#next = { writes: [], stored };
    }
    this.#next.writes.push([place, events]);
    return this.#next.stored;
  }

  /** A transaction that can also append events. */
  async transaction<Result>(work: (tx: Queries, append: Append) => Promise<Result>): Promise<Result> {
    const appended: StoredEvent[] = [];
    const result = await this.#store.transaction((tx) =>
      work(tx, async (place, events) => {
        await recordOnThread(tx, place.threadId, events);
        const stored = await tx.events.append(place, events);
        for (const event of stored) appended.push(event);
        return stored;
      }),
    );
    this.#publish(appended);
    return result;
  }

  /** Like `transaction`, for what must not be lost: while the store fails, say on a full disk, it tries again. */
  async insist<Result>(work: (tx: Queries, append: Append) => Promise<Result>): Promise<Result | undefined> {
    while (true) {
      try {
        return await this.transaction(work);
      } catch (error) {
        this.#log.error({ error: messageOf(error) }, "The store refused a write");
        if (this.#closing || (error instanceof DroverError && error.code !== "store_unavailable")) return undefined;
        await setTimeout(RETRY_MS);
      }
    }
  }

  /** Yields a thread's events after a cursor, in batches, without a gap and without end. */
  async *follow({ threadId, after, signal }: FollowOptions): AsyncGenerator<StoredEvent[]> {
    const follower: Follower = {};
    const followers = this.#followers.get(threadId) ?? new Set();
    this.#followers.set(threadId, followers.add(follower));
    let cursor = after;
    const nextBatch = async (): Promise<StoredEvent[] | undefined> => {
      if (follower.latest?.[0]?.id === cursor + 1) return follower.latest;
      if (follower.latest?.at(-1)?.id === cursor) return undefined;
      const page = await this.#store.events.after(threadId, cursor, PAGE_SIZE);
      if (page.length > 0) return page;
      await this.#store.threads.get(threadId);
      return undefined;
    };
    try {
      while (true) {
        signal?.throwIfAborted();
        const batch = await this.#wakeups.until(threadId, nextBatch, signal);
        cursor = batch.at(-1)?.id ?? cursor;
        yield batch;
      }
    } finally {
      followers.delete(follower);
      if (followers.size === 0) this.#followers.delete(threadId);
    }
  }

  /** From now on a failed write is given up, so that closing cannot hang. The next start settles what it left. */
  stopInsisting(): void {
    this.#closing = true;
  }

  /** Resolves when no append is left to store. */
  async flushed(): Promise<void> {
    while (this.#commits.size > 0) await Promise.all(this.#commits);
  }

  async #commitNext(): Promise<void> {
    await setImmediate();
    // Threads are locked in one order, so that two commits cannot wait for each other.
    const writes = (this.#next?.writes ?? []).sort(
      ([a], [b]) => Number(a.threadId > b.threadId) - Number(a.threadId < b.threadId),
    );
    this.#next = undefined;
    await this.insist(async (_tx, append) => {
      for (const [place, events] of writes) await append(place, events);
    });
  }

  #publish(events: readonly StoredEvent[]): void {
    const batches = new Map<string, StoredEvent[]>();
    for (const event of events) {
      const batch = batches.get(event.threadId) ?? [];
      batch.push(event);
      batches.set(event.threadId, batch);
    }
    for (const [threadId, batch] of batches) {
      for (const follower of this.#followers.get(threadId) ?? []) {
        // Two commits can be heard of in the wrong order.
        if ((follower.latest?.[0]?.id ?? 0) < (batch[0]?.id ?? 0)) follower.latest = batch;
      }
      this.#wakeups.notify(threadId);
    }
    for (const topic of feedTopicsOf(events)) this.#wakeups.notify(topic);
  }
}

/** What a runtime reports of its goal and mode holds for later turns too, so the thread's row changes with the event. */
async function recordOnThread(tx: Queries, threadId: string, events: readonly StreamEvent[]): Promise<void> {
  for (const event of events) {
    if (event.type === "goal_update") await tx.threads.update(threadId, { goal: event.goal });
    if (event.type !== "mode_update") continue;
    const settings = (await tx.threads.update(threadId, {}))?.settings;
    const { permissionMode = settings?.permissionMode, planMode = settings?.planMode } = event;
    await tx.threads.update(threadId, { settings: { ...settings, permissionMode, planMode } });
  }
}
