import type { Kysely } from "kysely";
import { migrate } from "../migrations.ts";
import type { Connection } from "../statements.ts";
import { createStore, type Engine, type Store } from "../store.ts";
import { connectionOn } from "./connection.ts";
import { SqliteFile } from "./file.ts";

/** One process has the file, and its transactions run one after another, so nothing needs a lock. */
export async function openSqlite(path: string): Promise<Store> {
  const { transaction, close, ...connection } = await connectSqlite(path);
  return createStore(connection, {
    transaction,
    takeTurns: async () => {},
    amongReplicas: (_key, work) => work(),
    earlierAppends: async () => {},
    close,
  });
}

/** The database at the latest migration. Kysely's transactions take longer to set up than SQLite takes to commit one. */
export async function connectSqlite(path: string): Promise<Connection & Pick<Engine, "transaction" | "close">> {
  const file = await SqliteFile.open(path);
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(work: () => Result | Promise<Result>): Promise<Result> => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
  const inside = connectionOn(async ({ sql, parameters }) => file.run(sql, parameters));
  const outside = connectionOn(({ sql, parameters }) => inTurn(() => file.run(sql, parameters)));
  const transaction: Engine["transaction"] = (work) => inTurn(() => file.atomically(() => work(inside)));
  const close = (): Promise<void> => inTurn(() => file.close());
  try {
    await transaction(({ db }) => migrate(db as Kysely<unknown>, "sqlite"));
  } catch (error) {
    await close();
    throw error;
  }
  return { ...outside, transaction, close };
}
