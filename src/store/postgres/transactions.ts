import { setTimeout } from "node:timers/promises";
import { sql } from "kysely";
import { hasCode } from "../../port/errors.ts";
import type { Database } from "../table.ts";

const RETRY_MS = 100;

/**
 * Runs transactions whose outcome is always known. A connection that breaks during COMMIT leaves it open whether the
 * commit happened, and a retry would then double an event. So each transaction also writes a mark, to be looked for.
 */
export class Transactions {
  readonly #db: Database;
  readonly #replicaId: string;
  /** A slot is one row, used by one transaction at a time. */
  readonly #freeSlots: number[] = [];
  #slots = 0;
  #marks = 0;

  constructor(db: Database, replicaId: string) {
    this.#db = db;
    this.#replicaId = replicaId;
  }

  async run<Result>(work: (tx: Database) => Promise<Result>): Promise<Result> {
    const slot = this.#freeSlots.pop() ?? this.#slots++;
    this.#marks = (this.#marks % 2 ** 30) + 1;
    const mark = this.#marks;
    let finished: { result: Result } | undefined;
    try {
      return await this.#db.transaction().execute(async (tx) => {
        await sql`insert into commits values (${this.#replicaId}, ${slot}, ${mark})
          on conflict (replica, slot) do update set mark = excluded.mark`.execute(tx);
        finished = { result: await work(tx) };
        return finished.result;
      });
    } catch (error) {
      if (finished && (await this.#markIn(slot)) === mark) return finished.result;
      throw error;
    } finally {
      this.#freeSlots.push(slot);
    }
  }

  /** A write, so that it waits for a commit that is still under way. It tries until the store is closed. */
  async #markIn(slot: number): Promise<number | undefined> {
    while (true) {
      try {
        const { rows } = await sql<{ mark: number }>`insert into commits values (${this.#replicaId}, ${slot}, 0)
          on conflict (replica, slot) do update set mark = commits.mark returning mark`.execute(this.#db);
        return rows[0]?.mark;
      } catch (error) {
        if (!hasCode(error, "store_unavailable")) throw error;
        await setTimeout(RETRY_MS);
      }
    }
  }
}
