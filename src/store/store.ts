import { EventTable } from "./event-table.ts";
import { type Database, Table } from "./table.ts";
import type { Tables } from "./tables.ts";

type TablesOf = { readonly [Name in keyof Tables]: Table<Tables[Name]> };

/** Every table, on a connection or inside one transaction. */
export interface Queries extends TablesOf {
  readonly events: EventTable;
}

export interface Store extends Queries {
  /** Inside `work`, use `tx` alone and wait for nothing else: SQLite has one connection, and this holds it. */
  transaction<Result>(work: (tx: Queries) => Promise<Result>): Promise<Result>;
  close(): Promise<void>;
}

export function createStore(db: Database): Store {
  return {
    ...queriesOn(db),
    transaction: (work) => db.transaction().execute((tx) => work(queriesOn(tx))),
    close: () => db.destroy(),
  };
}

function queriesOn(db: Database): Queries {
  return {
    workspaces: new Table(db, "workspaces"),
    credentials: new Table(db, "credentials"),
    agents: new Table(db, "agents"),
    threads: new Table(db, "threads"),
    turns: new Table(db, "turns"),
    steers: new Table(db, "steers"),
    decisions: new Table(db, "decisions"),
    idempotency: new Table(db, "idempotency"),
    tokens: new Table(db, "tokens"),
    events: new EventTable(db),
  };
}
