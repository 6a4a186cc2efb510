import { writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { DroverError, messageOf } from "../../port/errors.ts";
import type { RawRow } from "../table.ts";

/** Long enough for a predecessor that was just killed to let go of the file. */
const LOCK_WAIT_MS = 1000;
const MAX_CACHED_STATEMENTS = 500;

/** The database's file, which this process has to itself. */
export class SqliteFile {
  readonly #sqlite: Sqlite.Database;
  /** Preparing a query costs more than running most of ours. */
  readonly #statements = new Map<string, Sqlite.Statement>();

  static async open(path: string): Promise<SqliteFile> {
    // SQLite gives its journal the database's mode, so this keeps transcripts from other users.
    await writeFile(path, "", { flag: "wx", mode: 0o600 }).catch(() => {});
    return new SqliteFile(connect(path));
  }

  private constructor(sqlite: Sqlite.Database) {
    this.#sqlite = sqlite;
  }

  run(sql: string, parameters: readonly unknown[] = []): RawRow[] {
    try {
      const statement = this.#statements.get(sql) ?? this.#prepare(sql);
      if (statement.reader) return statement.all(parameters) as RawRow[];
      statement.run(parameters);
      return [];
    } catch (cause) {
      // A disk that is full or failing may recover, so it gets the code on which callers try again.
      if (!(cause instanceof Sqlite.SqliteError && /^SQLITE_(FULL|IOERR)/.test(cause.code))) throw cause;
      throw new DroverError("store_unavailable", `SQLite is not available: ${cause.message}.`, { cause });
    }
  }

  /** Whatever is run until `work` ends is part of the transaction. */
  async atomically<Result>(work: () => Promise<Result>): Promise<Result> {
    this.run("begin");
    try {
      const result = await work();
      this.run("commit");
      return result;
    } catch (error) {
      // On a full disk SQLite rolls back by itself, and the error of a second rollback would hide why.
      if (this.#sqlite.inTransaction) this.run("rollback");
      throw error;
    }
  }

  close(): void {
    this.#sqlite.close();
  }

  #prepare(sql: string): Sqlite.Statement {
    if (this.#statements.size > MAX_CACHED_STATEMENTS) this.#statements.clear();
    const statement = this.#sqlite.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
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
    // Everything waits for a checkpoint, so they are kept short. The default is 1,000 pages.
    sqlite.pragma("wal_autocheckpoint = 400");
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
