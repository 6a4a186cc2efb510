import { setImmediate } from "node:timers/promises";
import type { StoredEvent } from "../port/events.ts";
import type { FeedEntry, FeedQuery } from "../resources/feed.ts";
import { WebhookEventType } from "../resources/webhook.ts";
import type { FeedFilter, FeedPage } from "../store/feed.ts";
import type { Store } from "../store/store.ts";
import type { Wakeups } from "./wakeups.ts";

const NO_DELTAS: ReadonlySet<string> = new Set(WebhookEventType.options);
/** Two topics, so that a stream of deltas does not wake those who take none. */
const TOPICS = { any: "feed", settled: "feed-settled" };

export function feedTopicsOf(events: readonly StoredEvent[]): string[] {
  if (events.length === 0) return [];
  return events.some(({ type }) => NO_DELTAS.has(type)) ? [TOPICS.any, TOPICS.settled] : [TOPICS.any];
}

/** Follows the events of all threads at once. */
export class Feeds {
  readonly #store: Store;
  readonly #wakeups: Wakeups;

  constructor({ store, wakeups }: { store: Store; wakeups: Wakeups }) {
    this.#store = store;
    this.#wakeups = wakeups;
  }

  /** To follow from now on, start after this. */
  end(): Promise<number> {
    return this.#store.feed.end();
  }

  async follow({ after = 0, ...filter }: FeedQuery, signal: AbortSignal): Promise<AsyncIterable<FeedEntry[]>> {
    const pages = this.pages({ ...filter, after }, signal);
    return (async function* entries(): AsyncGenerator<FeedEntry[]> {
      for await (const page of pages) if (page.entries.length > 0) yield page.entries;
    })();
  }

  /** Without a gap and without end. A page may be empty. */
  async *pages({ after, ...filter }: FeedFilter & { after: number }, signal: AbortSignal): AsyncGenerator<FeedPage> {
    const { feed } = this.#store;
    const topic = filter.types?.every((type) => NO_DELTAS.has(type)) ? TOPICS.settled : TOPICS.any;
    let cursor = after;
    const grown = (): Promise<number | undefined> => feed.end().then((end) => (end > cursor ? end : undefined));
    while (true) {
      const end = await this.#wakeups.until(topic, grown, signal);
      while (cursor < end) {
        signal.throwIfAborted();
        const page = await feed.page({ ...filter, after: cursor, end });
        cursor = page.cursor;
        yield page;
        // SQLite answers within the tick, so a long way back would hold up everything else.
        if (cursor < end) await setImmediate();
      }
    }
  }
}
