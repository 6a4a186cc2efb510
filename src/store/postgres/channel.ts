import { once } from "node:events";
import { setImmediate, setTimeout } from "node:timers/promises";
import { sql } from "kysely";
import type pg from "pg";
import { hasCode } from "../../port/errors.ts";
import type { WakeupChannel } from "../shared.ts";
import type { Database } from "../table.ts";
import type { Connections } from "./connections.ts";

const CHANNEL = "drover";
/** A payload may have 8,000 bytes, and no topic has 100. */
const TOPICS_AT_ONCE = 70;
const RETRY_MS = 100;

type Listeners = Parameters<WakeupChannel["listen"]>[0];

/** LISTEN and NOTIFY. A payload is the sender's id and then its topics, with spaces between. */
export class NotifyChannel implements WakeupChannel {
  readonly #db: Database;
  readonly #connections: Connections;
  readonly #replicaId: string;
  readonly #unsent = new Set<string>();
  #sending: Promise<void> | undefined;

  constructor(db: Database, connections: Connections, replicaId: string) {
    this.#db = db;
    this.#connections = connections;
    this.#replicaId = replicaId;
  }

  send(topic: string): void {
    this.#unsent.add(topic);
    this.#sending ??= this.#sendAll();
  }

  async listen(listeners: Listeners): Promise<void> {
    void this.#keepListening(await this.#subscribe(listeners), listeners);
  }

  async #sendAll(): Promise<void> {
    await setImmediate();
    while (this.#unsent.size > 0) {
      const topics = [...this.#unsent].slice(0, TOPICS_AT_ONCE);
      for (const topic of topics) this.#unsent.delete(topic);
      try {
        // Nothing is lost with it in a crash, so it need not wait for the disk.
        await sql`select set_config('synchronous_commit', 'off', true),
          pg_notify(${CHANNEL}, ${[this.#replicaId, ...topics].join(" ")})`.execute(this.#db);
      } catch (error) {
        if (!hasCode(error, "store_unavailable")) break;
        for (const topic of topics) this.#unsent.add(topic);
        await setTimeout(RETRY_MS);
      }
    }
    this.#sending = undefined;
  }

  async #subscribe({ onTopic }: Listeners): Promise<pg.Client> {
    const client = await this.#connections.dedicated();
    client.on("notification", ({ payload = "" }) => {
      const [sender, ...topics] = payload.split(" ");
      if (sender !== this.#replicaId) topics.forEach(onTopic);
    });
    await client.query(`listen ${CHANNEL}`);
    return client;
  }

  async #keepListening(first: pg.Client, listeners: Listeners): Promise<void> {
    let client: pg.Client | undefined = first;
    while (true) {
      if (client) await once(client, "end").catch(() => {});
      try {
        client = await this.#subscribe(listeners);
        listeners.onGap();
      } catch (error) {
        if (hasCode(error, "closed")) return;
        client = undefined;
        await setTimeout(RETRY_MS);
      }
    }
  }
}
