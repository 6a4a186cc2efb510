import type { SelectQueryBuilder } from "kysely";
import type { FeedEntry } from "../resources/feed.ts";
import { decodeEvent } from "./event-table.ts";
import { readPage } from "./pages.ts";
import type { Database, RawRow, RawTables } from "./table.ts";

const PAGE_SIZE = 256;
/** Keeps a query short when its filter passes few events. */
const SCAN_SIZE = 10_000;

export interface FeedFilter {
  readonly types?: readonly string[];
  readonly owner?: string;
}

export interface FeedPage {
  readonly entries: FeedEntry[];
  /** Where the next page begins. It moves past what the filter left out. */
  readonly cursor: number;
}

/** All threads' events in one order. What a fork copied is not in it, because nothing happened twice. */
export class Feed {
  readonly #db: Database;
  readonly #earlierAppends: () => Promise<void>;
  #lastLook: Promise<unknown> = Promise.resolve();
  #nextLook: Promise<number> | undefined;

  constructor(db: Database, earlierAppends: () => Promise<void>) {
    this.#db = db;
    this.#earlierAppends = earlierAppends;
  }

  /** No event will appear at or before this. One commit wakes every follower, so all who ask meanwhile share a look. */
  end(): Promise<number> {
    this.#nextLook ??= this.#lastLook.then(() => {
      this.#nextLook = undefined;
      return this.#findEnd();
    });
    this.#lastLook = this.#nextLook.catch(() => {});
    return this.#nextLook;
  }

  /** `end` must come from `end()`. */
  async page({ after, end, types, owner }: FeedFilter & { after: number; end: number }): Promise<FeedPage> {
    const upTo = Math.min(end, after + SCAN_SIZE);
    let query = this.#select().where("events.seq", ">", after).where("events.seq", "<=", upTo);
    if (types) query = query.where("type", "in", types);
    if (owner !== undefined) query = query.where("owner", "=", owner);
    const { rows, hasMore } = await readPage(query.orderBy("events.seq"), { limit: PAGE_SIZE, heavy: ["data"] });
    const entries = rows.map(entryOf);
    return { entries, cursor: hasMore ? (entries.at(-1)?.id ?? upTo) : upTo };
  }

  /** Nothing if its thread has been deleted. */
  async find(id: number): Promise<FeedEntry | undefined> {
    const row = await this.#select().where("events.seq", "=", id).executeTakeFirst();
    return row && entryOf(row);
  }

  /** Numbers are drawn before the commit, so a lower one can come later. */
  async #findEnd(): Promise<number> {
    const last = await this.#db.selectFrom("events").select("seq").orderBy("seq", "desc").limit(1).executeTakeFirst();
    await this.#earlierAppends();
    return Number(last?.seq ?? 0);
  }

  #select(): SelectQueryBuilder<RawTables, string, RawRow> {
    return this.#db
      .selectFrom("events")
      .innerJoin("turns", "turns.id", "events.turnId")
      .select(["events.seq", "events.id", "events.threadId", "turnId", "at", "data", "owner", "agentId"])
      .where("copyOf", "is", null);
  }
}

function entryOf({ seq, owner, agentId, ...event }: RawRow): FeedEntry {
  const whose = owner === null ? {} : { owner: String(owner) };
  return { id: Number(seq), ...whose, agentId: String(agentId), event: decodeEvent(event) };
}
