import { type SelectQueryBuilder, sql } from "kysely";
import type { StoredEvent, StreamEvent } from "../port/events.ts";
import { bytesIn, countFitting } from "./pages.ts";
import type { RunStatement } from "./statements.ts";
import type { Database, RawRow, RawTables } from "./table.ts";
import type { TurnRow } from "./tables.ts";

/** Keeps a statement's parameters well under every database's limit. */
const ROWS_PER_INSERT = 64;
const SMALL_EVENT_BYTES = 16 * 1024;
const ANY_EVENT_BYTES = 2 ** 31 - 1;
const COLUMNS = ["id", "threadId", "turnId", "at", "data"] as const;

/** As the index says it. With the words in it too, every delta would write a second page. */
const IS_INDEXED_BY_TURN = sql<boolean>`type not in ('text_delta', 'reasoning_delta')`;

type TurnSpan = Pick<TurnRow, "id" | "threadId" | "endEventId">;

export interface TurnPlace {
  readonly threadId: string;
  readonly turnId: string;
}

/** The event log. A thread's events are numbered from 1; only a fork's copied events can have gaps. */
export class EventTable {
  readonly #db: Database;
  readonly #run: RunStatement;

  constructor(db: Database, run: RunStatement) {
    this.#db = db;
    this.#run = run;
  }

  /** Call it in a transaction. The events of a thread that was deleted meanwhile are dropped. */
  async append({ threadId, turnId }: TurnPlace, events: readonly StreamEvent[]): Promise<StoredEvent[]> {
    const [thread] = await this.#run({
      shape: "number events",
      values: [events.length, threadId],
      build: () =>
        this.#db
          .updateTable("threads")
          .set((eb) => ({ lastEventId: eb("lastEventId", "+", events.length) }))
          .where("id", "=", threadId)
          .returning("lastEventId"),
    });
    if (!thread) return [];

    const firstId = Number(thread.lastEventId) - events.length + 1;
    const place = { threadId, turnId, at: new Date().toISOString() };
    const rows = events.map((event, index) => ({
      id: firstId + index,
      ...place,
      type: event.type,
      data: JSON.stringify(event),
    }));
    for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
      const some = rows.slice(start, start + ROWS_PER_INSERT);
      await this.#run({
        shape: `insert ${some.length} events`,
        values: some.flatMap(Object.values),
        build: () => this.#db.insertInto("events").values(some),
      });
    }
    // Decoded again, so that a live event is exactly what a later read gives.
    return rows.map(decodeEvent);
  }

  /** Fewer than `limit` if they are large. It takes a second query only then. */
  async after(threadId: string, id: number, limit: number): Promise<StoredEvent[]> {
    const read = (count: number, maxBytes: number): Promise<RawRow[]> =>
      this.#run({
        shape: "events after",
        values: [maxBytes, threadId, id, count],
        build: () =>
          this.#db
            .selectFrom("events")
            .select(["id", "threadId", "turnId", "at", bytesIn(["data"]).as("bytes")])
            .select(sql`case when octet_length(data) <= ${maxBytes} then data end`.as("data"))
            .where("threadId", "=", threadId)
            .where("id", ">", id)
            .orderBy("id")
            .limit(count),
      });
    const weighed = await read(limit, SMALL_EVENT_BYTES);
    const page = weighed.slice(0, countFitting(weighed));
    const rows = page.every(({ data }) => data !== null) ? page : await read(page.length, ANY_EVENT_BYTES);
    return rows.map(({ bytes: _, ...row }) => decodeEvent(row));
  }

  async ofTurn(turn: TurnSpan): Promise<StoredEvent[]> {
    return (await this.#within(turn).select(COLUMNS).orderBy("id").execute()).map(decodeEvent);
  }

  /** Gives a fork the events of one of its source's turns, under the same ids. */
  async copy(turn: TurnSpan, to: TurnPlace, lastId: number): Promise<void> {
    const copies = this.#within(turn)
      .select((eb) => [eb.val(to.threadId).as("threadId"), eb.val(to.turnId).as("turnId")])
      .select(["id", "type", "at", "data"])
      .where("id", "<=", lastId)
      .orderBy("id");
    const columns = ["threadId", "turnId", "id", "type", "at", "data"];
    await this.#db.insertInto("events").columns(columns).expression(copies).execute();
  }

  /** A turn's words lie between its start and its end. What came later is found by the turn's id. */
  #within({
    id,
    threadId,
    endEventId = Number.MAX_SAFE_INTEGER,
  }: TurnSpan): SelectQueryBuilder<RawTables, string, object> {
    const indexed = this.#db.selectFrom("events").where("turnId", "=", id).where(IS_INDEXED_BY_TURN);
    const own = this.#db
      .selectFrom("events")
      .selectAll()
      .where("threadId", "=", threadId)
      .where(
        "id",
        ">=",
        indexed.select(({ fn }) => fn.min("id").as("id")),
      )
      .where("id", "<=", endEventId)
      .where("turnId", "=", id);
    const late = indexed.selectAll().where("id", ">", endEventId);
    return this.#db.selectFrom(own.unionAll(late).as("events"));
  }
}

export function decodeEvent({ data, ...place }: Record<string, unknown>): StoredEvent {
  return Object.assign(JSON.parse(String(data)), place);
}
