import { type Kysely, type Migration, Migrator } from "kysely";
import { DroverError } from "../port/errors.ts";
import { createInitialTables, type Dialect } from "./initial-schema.ts";
import { JSON_COLUMNS } from "./tables.ts";

type Db = Kysely<unknown>;

/** Applied in the order of their names. One that was released never changes. */
function migrations(dialect: Dialect): Record<string, Migration> {
  return { "001-initial": { up: (db) => atomically(db, (tx) => createInitialTables({ db: tx, dialect })) } };
}

/** The tables that both databases have, each after those that it refers to. */
export const TABLE_NAMES: readonly string[] = [...Object.keys(JSON_COLUMNS), "events", "usage"];

export async function migrate(db: Db, dialect: Dialect): Promise<void> {
  const migrator = new Migrator({ db, provider: { getMigrations: async () => migrations(dialect) } });
  const { error } = await migrator.migrateToLatest();
  if (!error) return;
  const isNewer = error instanceof Error && error.message.startsWith("corrupted migrations");
  if (!isNewer) throw error;
  throw new DroverError("invalid_config", "This data was written by a newer Drover. Upgrade to open it.", {
    cause: error,
  });
}

/** Kysely gives a migration a transaction on PostgreSQL, and none on SQLite. */
function atomically(db: Db, work: (tx: Db) => Promise<void>): Promise<void> {
  return db.isTransaction ? work(db) : db.transaction().execute(work);
}
