import { type Kysely, type Migration, Migrator } from "kysely";
import { DroverError } from "../port/errors.ts";
import { createInitialTables, type Dialect } from "./initial-schema.ts";
import { JSON_COLUMNS } from "./tables.ts";

type Db = Kysely<unknown>;

/** Applied in the order of their names. One that was released never changes. */
function migrations(dialect: Dialect): Record<string, Migration> {
  return { "001-initial": { up: (db) => createInitialTables({ db, dialect }) } };
}

/** The tables that both databases have, each after those that it refers to. */
export const TABLE_NAMES: readonly string[] = [...Object.keys(JSON_COLUMNS), "events", "usage"];

/** On SQLite, call it in a transaction. On PostgreSQL, Kysely begins one. */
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
