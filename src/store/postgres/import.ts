import { sql } from "kysely";
import { DroverError } from "../../port/errors.ts";
import { TABLE_NAMES } from "../migrations.ts";
import { connectSqlite } from "../sqlite/index.ts";
import type { Database } from "../table.ts";
import { connectPostgres } from "./index.ts";

const ROWS_AT_ONCE = 200;
const PATIENCE_MS = 60_000;

/** Copies a SQLite store into an empty PostgreSQL one, all or nothing. Returns the number of rows by table. */
export async function importSqlite({ path, url }: { path: string; url: string }): Promise<Record<string, number>> {
  const source = await connectSqlite(path);
  try {
    const { db, connections } = await connectPostgres({ url, replicaId: "", leaseMs: PATIENCE_MS });
    return await db
      .transaction()
      .execute((tx) => copyAll(source.db, tx))
      .finally(() => connections.end());
  } finally {
    await source.close();
  }
}

async function copyAll(source: Database, target: Database): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  await sql`lock table replicas`.execute(target);
  await sql`delete from replicas where "expiresAt" < now()`.execute(target);
  for (const table of ["replicas", ...TABLE_NAMES]) {
    if (!(await target.selectFrom(table).selectAll().limit(1).executeTakeFirst())) continue;
    throw new DroverError("conflict", `The PostgreSQL database already has ${table}. Stop them, or use an empty one.`);
  }
  for (const table of TABLE_NAMES) counts[table] = await copyTable(source, target, table);
  // No replica holds them, so the first to start settles what was running and starts what is queued.
  await sql`insert into leases (id) select "workspaceId" from agents join turns on "agentId" = agents.id
    where status in ('running', 'queued') on conflict do nothing`.execute(target);
  await sql`delete from idempotency where reply is null`.execute(target);
  return counts;
}

async function copyTable(source: Database, target: Database, table: string): Promise<number> {
  let [count, last] = [0, 0];
  while (true) {
    const query = source.selectFrom(table).selectAll().where("seq", ">", last);
    const rows = await query.orderBy("seq").limit(ROWS_AT_ONCE).execute();
    if (rows.length === 0) break;
    await target.insertInto(table).values(rows).execute();
    count += rows.length;
    last = Number(rows.at(-1)?.seq);
  }
  // Past the rows that were deleted too, since a cursor may name one.
  const drawn = await source.selectFrom("sqlite_sequence").select("seq").where("name", "=", table).executeTakeFirst();
  await sql`select setval(pg_get_serial_sequence(${table}, 'seq'), ${Number(drawn?.seq ?? 0) + 1}, false)`.execute(
    target,
  );
  return count;
}
