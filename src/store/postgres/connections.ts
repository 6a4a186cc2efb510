import { setTimeout } from "node:timers/promises";
import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg from "pg";
import { DroverError, messageOf } from "../../port/errors.ts";
import { FENCED } from "./schema.ts";

const POOL_SIZE = 10;
const RETRY_MS = 100;
/** Connection faults, lack of resources, and a server that is starting or stopping. */
const PASSING_STATES = /^(08|53|57P|25P03|25006|40P01)/;

export interface ConnectionOptions {
  readonly url: string;
  readonly replicaId: string;
  readonly leaseMs: number;
}

/** This replica's connections. Each carries the replica's id, so the database can refuse its writes and end it. */
export class Connections implements PostgresPool {
  readonly #options: ConnectionOptions;
  readonly #config: pg.ClientConfig;
  readonly #pool: pg.Pool;
  readonly #open = new Set<pg.Client>();
  readonly #clients = new WeakMap<pg.PoolClient, PostgresPoolClient>();
  #isEnded = false;

  constructor(options: ConnectionOptions, poolSize = POOL_SIZE) {
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    this.#options = options;
    this.#config = { connectionString: options.url, types, keepAlive: true, connectionTimeoutMillis: options.leaseMs };
    this.#pool = new pg.Pool({ ...this.#config, max: poolSize }).on("error", () => {});
  }

  /** Waits out a restart of the server, for as long as a lease lasts. */
  async connect(): Promise<PostgresPoolClient> {
    const deadline = Date.now() + this.#options.leaseMs;
    while (true) {
      try {
        return await this.#borrow();
      } catch (error) {
        if (this.#isEnded || Date.now() > deadline) throw this.#explain(error);
        await setTimeout(RETRY_MS);
      }
    }
  }

  /** A connection outside the pool, for what holds one long. The caller ends it. */
  async dedicated(): Promise<pg.Client> {
    if (this.#isEnded) throw this.#explain(undefined);
    const client = new pg.Client(this.#config);
    await client.connect();
    await this.#adopt(client);
    return client;
  }

  /** Also ends the connections that are in use: across a broken network, their queries would never return. */
  async end(): Promise<void> {
    if (this.#isEnded) return;
    this.#isEnded = true;
    void this.#pool.end();
    await Promise.all([...this.#open].map((client) => client.end()));
  }

  async #borrow(): Promise<PostgresPoolClient> {
    const client = await this.#pool.connect();
    const known = this.#clients.get(client);
    if (known) return known;
    await this.#adopt(client as unknown as pg.Client).catch((error: unknown) => {
      client.release(true);
      throw error;
    });
    const query = (text: string, values: unknown[]): Promise<unknown> =>
      client.query(text, values).catch((error: unknown) => Promise.reject(this.#explain(error)));
    const wrapped = { query, release: () => client.release() } as PostgresPoolClient;
    this.#clients.set(client, wrapped);
    return wrapped;
  }

  async #adopt(client: pg.Client): Promise<void> {
    // A fault reaches the query that it breaks. The event only has to be heard.
    client.on("error", () => {}).once("end", () => this.#open.delete(client));
    this.#open.add(client);
    await client.query(
      `select set_config('application_name', $1, false), set_config('drover.replica', $1, false),
        set_config('idle_in_transaction_session_timeout', $2, false)`,
      [this.#options.replicaId, this.#options.leaseMs],
    );
  }

  #explain(cause: unknown): unknown {
    const state = cause instanceof pg.DatabaseError ? cause.code : undefined;
    if (this.#isEnded) return new DroverError("closed", "This Drover has been closed.", { cause });
    if (state === FENCED) return new DroverError("closed", "This replica has lost its lease.", { cause });
    if (state && !PASSING_STATES.test(state)) return cause;
    return new DroverError("store_unavailable", `PostgreSQL is not available: ${messageOf(cause)}.`, { cause });
  }
}
