import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from "kysely";
import { DroverError, messageOf } from "../port/errors.ts";
import { migrate } from "./migrations.ts";
import { createStore, type Store } from "./store.ts";
import type { Database } from "./table.ts";

/** Long enough for a predecessor that was just killed to let go of the file. */
const LOCK_WAIT_MS = 1000;
const MAX_CACHED_STATEMENTS = 500;

/** One process has the file, and its transactions run one after another, so nothing needs a lock. */
export async function openSqlite(path: string): Promise<Store> {
  const db = await connectSqlite(path);
  return createStore(db, {
    transaction: (work) => db.transaction().execute(work),
    takeTurns: async () => {},
    amongReplicas: (_key, work) => work(),
    earlierAppends: async () => {},
    close: () => db.destroy(),
  });
}

/** The database at the latest migration. */
export async function connectSqlite(path: string): Promise<Database> {
  // SQLite gives its journal the database's mode, so this keeps transcripts from other users.
  await writeFile(path, "", { flag: "wx", mode: 0o600 }).catch(() => {});
  const db: Database = new Kysely({ dialect: new SqliteDialect({ database: cachingStatements(connect(path)) }) });
  try {
    await migrate(db as Kysely<unknown>, "sqlite");
  } catch (error) {
    await db.destroy();
    throw error;
  }
  return db;
}

function connect(path: string): Sqlite.Database {
  let sqlite: Sqlite.Database | undefined;
  try {
    sqlite = new Sqlite(path, { timeout: LOCK_WAIT_MS });
    // The lock is held until the process ends, however it ends: two hosts would each run the same turns.
    sqlite.pragma("locking_mode = EXCLUSIVE");
    sqlite.pragma("journal_mode = WAL");
    // A commit survives the death of the process. Only a power cut can undo the last ones; FULL costs 1.4 ms a turn.
    sqlite.pragma("synchronous = NORMAL");
    sqlite.pragma("foreign_keys = ON");
    sqlite.exec("BEGIN EXCLUSIVE; COMMIT");
    return sqlite;
  } catch (error) {
    sqlite?.close();
    if (error instanceof Sqlite.SqliteError && error.code === "SQLITE_BUSY") {
      const remedy = "Stop it, connect to it over HTTP, or choose another data directory.";
      throw new DroverError("conflict", `Another Drover is using ${dirname(path)}. ${remedy}`, { cause: error });
    }
    throw new DroverError("invalid_config", `Cannot open ${path}: ${messageOf(error)}.`, { cause: error });
  }
}

/** Kysely prepares every query anew, which costs more than running most of ours. */
function cachingStatements(sqlite: Sqlite.Database): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    close: () => sqlite.close(),
    prepare(sql): SqliteStatement {
      if (statements.size > MAX_CACHED_STATEMENTS) statements.clear();
      // On a full disk SQLite rolls back by itself, and the error of a second rollback would hide why.
      if (sql === "rollback" && !sqlite.inTransaction) return sqlite.prepare("select 1");
      const statement = statements.get(sql) ?? explaining(sqlite.prepare(sql));
      statements.set(sql, statement);
      return statement;
    },
  };
}

/** A disk that is full or failing may recover, so it gets the code on which callers try again. */
function explaining(statement: Sqlite.Statement): SqliteStatement {
  const attempt = <Result>(query: () => Result): Result => {
    try {
      return query();
    } catch (cause) {
      if (!(cause instanceof Sqlite.SqliteError && /^SQLITE_(FULL|IOERR)/.test(cause.code))) throw cause;
      throw new DroverError("store_unavailable", `SQLite is not available: ${cause.message}.`, { cause });
    }
  };
  return {
    reader: statement.reader,
    all: (parameters) => attempt(() => statement.all(parameters)),
    run: (parameters) => attempt(() => statement.run(parameters)),
    iterate: (parameters) => statement.iterate(parameters),
  };
}
