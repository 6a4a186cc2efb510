import {
  type CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from "kysely";
import type { Connection } from "../statements.ts";

/** Has Kysely build the SQL, and `execute` run it. */
export function connectionOn(execute: Connection["execute"]): Connection {
  const db: Connection["db"] = new Kysely({
    dialect: {
      createDriver: () => new PassingDriver(execute),
      createAdapter: () => new SqliteAdapter(),
      createIntrospector: (on) => new SqliteIntrospector(on),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  return { db, execute };
}

class PassingDriver extends DummyDriver {
  readonly #execute: Connection["execute"];

  constructor(execute: Connection["execute"]) {
    super();
    this.#execute = execute;
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const executeQuery = async <Row>(query: CompiledQuery): Promise<QueryResult<Row>> => ({
      rows: (await this.#execute(query)) as Row[],
    });
    return {
      executeQuery,
      async *streamQuery<Row>(query: CompiledQuery): AsyncGenerator<QueryResult<Row>> {
        yield executeQuery<Row>(query);
      },
    };
  }

  override async beginTransaction(): Promise<void> {
    throw new Error("On SQLite, a transaction is the store's to begin.");
  }
}
