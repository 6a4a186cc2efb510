import { sql } from "kysely";
import { USAGE_FIGURES, type Usage } from "../port/usage.ts";
import type { UsageQuery, UsageTotal } from "../resources/usage.ts";
import type { RunStatement } from "./statements.ts";
import type { Database } from "./table.ts";

const FIGURES = ["turns", ...USAGE_FIGURES] as const;

/** What was spent, summed by day and agent. It outlives the threads and agents that spent it. */
export class UsageTable {
  readonly #db: Database;
  readonly #run: RunStatement;

  constructor(db: Database, run: RunStatement) {
    this.#db = db;
    this.#run = run;
  }

  async addTurn({ owner = "", agentId }: { owner?: string; agentId: string }, usage: Usage): Promise<void> {
    const spent: Partial<UsageTotal> = { ...usage, turns: 1 };
    const day = new Date().toISOString().slice(0, 10);
    const row = { owner, day, agentId, ...Object.fromEntries(FIGURES.map((name) => [name, spent[name] ?? 0])) };
    const sumOf = (name: string): unknown => sql`${sql.ref(`usage.${name}`)} + ${sql.ref(`excluded.${name}`)}`;
    await this.#run({
      shape: "add usage",
      values: Object.values(row),
      build: () =>
        this.#db
          .insertInto("usage")
          .values(row)
          .onConflict((conflict) =>
            conflict
              .columns(["owner", "day", "agentId"])
              .doUpdateSet(Object.fromEntries(FIGURES.map((name) => [name, sumOf(name)]))),
          ),
    });
  }

  /** One total, or with `by`, one for each value of it. */
  async totals({ by, owner, agentId, since, until }: UsageQuery): Promise<UsageTotal[]> {
    let query = this.#db.selectFrom("usage").select(({ fn }) => FIGURES.map((name) => fn.sum(name).as(name)));
    if (owner !== undefined) query = query.where("owner", "=", owner);
    if (agentId !== undefined) query = query.where("agentId", "=", agentId);
    if (since) query = query.where("day", ">=", since);
    if (until) query = query.where("day", "<=", until);
    const rows: Record<string, unknown>[] = await (by ? query.select(by).groupBy(by).orderBy(by) : query).execute();
    return rows.map((row) => {
      const figures = Object.fromEntries(FIGURES.map((name) => [name, Number(row[name] ?? 0)]));
      return { ...(by && row[by] !== "" && { [by]: row[by] }), ...figures } as UsageTotal;
    });
  }
}
