import { setTimeout } from "node:timers/promises";
import { Kysely, PostgresDialect, sql } from "kysely";
import { DroverError, messageOf } from "../../port/errors.ts";
import { migrate } from "../migrations.ts";
import type { Connection } from "../statements.ts";
import { createStore, type Store } from "../store.ts";
import type { Database, RawRow } from "../table.ts";
import { NotifyChannel } from "./channel.ts";
import { type ConnectionOptions, Connections } from "./connections.ts";
import { Locks } from "./locks.ts";
import { join, leasesOf } from "./membership.ts";
import { Transactions } from "./transactions.ts";

/** One renews the lease, and one expels the silent. */
const MEMBERSHIP_CONNECTIONS = 2;

export interface PostgresOptions extends ConnectionOptions {
  readonly volume: string;
}

/** Opens the database, and joins its replicas. */
export async function openPostgres(options: PostgresOptions): Promise<Store> {
  const { replicaId } = options;
  const { db, connections, localAddress } = await connectPostgres(options);
  // Apart from the rest, which may all be waiting for a lock that only the expulsion of a frozen replica frees.
  const reserved = new Connections(options, MEMBERSHIP_CONNECTIONS);
  const transactions = new Transactions(db, replicaId);
  const locks = new Locks(connections);
  return createStore(connectionOf(db), {
    transaction: (work) => transactions.run((tx) => work(connectionOf(tx))),
    takeTurns: async (tx, key) =>
      void (await sql`select pg_advisory_xact_lock(hashtextextended(${key}, 0))`.execute(tx)),
    amongReplicas: (key, work) => locks.holding(key, work),
    earlierAppends: () => earlierAppends(db),
    shared: {
      membership: await join(databaseOn(reserved), { ...options, id: replicaId, localAddress }),
      leases: leasesOf(db, replicaId),
      channel: new NotifyChannel(db, connections, replicaId),
    },
    close: async () => void (await Promise.all([connections.end(), reserved.end()])),
  });
}

/** The database at the latest migration. */
export async function connectPostgres(
  options: ConnectionOptions,
): Promise<{ db: Database; connections: Connections; localAddress: string }> {
  if (!/^postgres(ql)?:\/\//i.test(options.url))
    throw new DroverError("invalid_config", "The database must be a URL that starts with postgres://.");
  const connections = new Connections(options);
  const db = databaseOn(connections);
  try {
    const localAddress = await probe(connections);
    await migrate(db as Kysely<unknown>, "postgres");
    return { db, connections, localAddress };
  } catch (cause) {
    await connections.end();
    if (cause instanceof DroverError) throw cause;
    throw new DroverError("invalid_config", `Cannot open the PostgreSQL database: ${messageOf(cause)}.`, { cause });
  }
}

function connectionOf(db: Database): Connection {
  return { db, execute: async (query) => (await db.executeQuery<RawRow>(query)).rows };
}

function databaseOn(pool: Connections): Database {
  return new Kysely({ dialect: new PostgresDialect({ pool }) });
}

/** One try, so that a wrong URL is told at once. */
async function probe(connections: Connections): Promise<string> {
  const client = await connections.dedicated();
  const { rows } = await client.query<{ server_encoding: string }>("show server_encoding");
  const encoding = rows[0]?.server_encoding;
  if (encoding !== "UTF8") throw new Error(`its encoding is ${encoding}, and must be UTF8`);
  const { localAddress = "127.0.0.1" } = client.connection.stream as { localAddress?: string };
  await client.end();
  return localAddress;
}

/** A transaction that has drawn an event's number holds this lock until it ends. */
async function earlierAppends(db: Database): Promise<void> {
  const appending = async (): Promise<string[]> => {
    const { rows } = await sql<{ id: string }>`select virtualtransaction as id from pg_locks
      where relation = 'events'::regclass and mode = 'RowExclusiveLock'
        and database = (select oid from pg_database where datname = current_database())`.execute(db);
    return rows.map(({ id }) => id);
  };
  let earlier = await appending();
  for (let pauseMs = 1; earlier.length > 0; pauseMs = Math.min(pauseMs * 2, 200)) {
    await setTimeout(pauseMs);
    const current = await appending();
    earlier = earlier.filter((id) => current.includes(id));
  }
}
