import { EventTable } from "./event-table.ts";
import { Feed } from "./feed.ts";
import type { Shared } from "./shared.ts";
import { type Connection, type RunStatement, Statements } from "./statements.ts";
import { type Database, Table } from "./table.ts";
import { JSON_COLUMNS, type Tables } from "./tables.ts";
import { UsageTable } from "./usage-table.ts";

type TablesOf = { readonly [Name in keyof Tables]: Table<Tables[Name]> };

/** Every table, on a connection or inside one transaction. */
export interface Queries extends TablesOf {
  readonly events: EventTable;
  readonly usage: UsageTable;
  /** In a transaction: waits for the others that named this key, for a check that no one row's lock covers. */
  takeTurns(key: string): Promise<void>;
}

export interface Store extends Queries, Pick<Engine, "amongReplicas" | "shared" | "close"> {
  readonly feed: Feed;
  /** Inside `work`, use `tx` alone and wait for nothing else: SQLite has one connection, and this holds it. */
  transaction<Result>(work: (tx: Queries) => Promise<Result>): Promise<Result>;
}

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  transaction<Result>(work: (tx: Connection) => Promise<Result>): Promise<Result>;
  takeTurns(tx: Database, key: string): Promise<void>;
  /** Runs `work` while no other replica runs any under this key. */
  amongReplicas<Result>(key: string, work: () => Promise<Result>): Promise<Result>;
  /** Resolves when the transactions that are appending events now have ended. */
  earlierAppends(): Promise<void>;
  /** Absent where one process has the database to itself. */
  readonly shared?: Shared;
  close(): Promise<void>;
}

export function createStore(connection: Connection, engine: Engine): Store {
  const { amongReplicas, shared, close } = engine;
  const statements = new Statements();
  // SQLite gives every transaction the same connection.
  const known = new WeakMap<Connection, Queries>();
  const queriesOf = (on: Connection): Queries => {
    const queries = known.get(on) ?? queriesOn(on.db, engine, (statement) => statements.run(on, statement));
    known.set(on, queries);
    return queries;
  };
  return {
    ...queriesOf(connection),
    feed: new Feed(connection.db, engine.earlierAppends),
    transaction: (work) => engine.transaction((tx) => work(queriesOf(tx))),
    amongReplicas,
    shared,
    close,
  };
}

const NAMES = Object.keys(JSON_COLUMNS) as (keyof Tables)[];

function queriesOn(db: Database, engine: Engine, run: RunStatement): Queries {
  const tables = Object.fromEntries(NAMES.map((name) => [name, new Table(db, run, name)])) as TablesOf;
  return {
    ...tables,
    events: new EventTable(db, run),
    usage: new UsageTable(db, run),
    takeTurns: (key) => engine.takeTurns(db, key),
  };
}
