import { setTimeout } from "node:timers/promises";
import type pg from "pg";
import type { Connections } from "./connections.ts";

const RETRY_MS = 50;

/**
 * Locks among replicas, for work too long for a transaction. However many this replica holds or awaits, they share one
 * connection, which is open only meanwhile. So a lock does not keep out this replica's own other work.
 */
export class Locks {
  readonly #connections: Connections;
  #session: LockSession | undefined;

  constructor(connections: Connections) {
    this.#connections = connections;
  }

  async holding<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    if (!this.#session?.isOpen) this.#session = new LockSession(this.#connections.dedicated());
    using session = this.#session.use();
    // To wait in the database would hold up the connection's other locks.
    while (!(await session.call("pg_try_advisory_lock", key))) await setTimeout(RETRY_MS);
    try {
      return await work();
    } finally {
      await session.call("pg_advisory_unlock", key).catch(() => {});
    }
  }
}

/** A connection that ends, and its locks with it, when its last user leaves. */
class LockSession implements Disposable {
  isOpen = true;
  readonly #client: Promise<pg.Client>;
  #users = 0;
  #last: Promise<unknown>;

  constructor(client: Promise<pg.Client>) {
    const retire = (): void => {
      this.isOpen = false;
    };
    this.#client = client;
    this.#last = client.then((connected) => connected.once("error", retire), retire);
  }

  use(): this {
    this.#users += 1;
    return this;
  }

  /** One after another, since a connection takes one query at a time. */
  async call(name: "pg_try_advisory_lock" | "pg_advisory_unlock", key: string): Promise<boolean> {
    const reply = this.#last.then(async () =>
      (await this.#client).query<{ done: boolean }>(`select ${name}(hashtextextended($1, 0)) as done`, [key]),
    );
    this.#last = reply.catch(() => {
      this.isOpen = false;
    });
    return (await reply).rows[0]?.done === true;
  }

  [Symbol.dispose](): void {
    this.#users -= 1;
    if (this.#users > 0) return;
    this.isOpen = false;
    this.#client.then((client) => client.end()).catch(() => {});
  }
}
