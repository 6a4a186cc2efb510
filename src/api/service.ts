import { setTimeout } from "node:timers/promises";
import { type Host, openHost } from "../host/host.ts";
import type { HostOptions } from "../host/options.ts";
import { messageOf } from "../port/errors.ts";
import { silentLogger } from "../port/log.ts";

const REOPEN_PAUSE_MS = 1000;

/**
 * A host, for as long as it is wanted. A replica that has lost its lease is closed whole and a new one joins in its
 * place, so nothing that the old one believed can reach the store.
 */
export class Service {
  readonly #options: HostOptions;
  readonly #onRenewed: (host: Host) => Promise<void>;
  readonly #closing = new AbortController();
  readonly #renewals: Promise<void>;
  #host: Host;

  static async open(options: HostOptions, onRenewed: (host: Host) => Promise<void>): Promise<Service> {
    return new Service(await openAndJoin(options), options, onRenewed);
  }

  private constructor(host: Host, options: HostOptions, onRenewed: (host: Host) => Promise<void>) {
    this.#host = host;
    this.#options = options;
    this.#onRenewed = onRenewed;
    this.#renewals = this.#keepRenewing();
  }

  get host(): Host {
    return this.#host;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#host.lifecycle.close();
    await this.#renewals;
  }

  async #keepRenewing(): Promise<void> {
    const { signal } = this.#closing;
    const { log = silentLogger } = this.#options;
    await this.#host.lifecycle.closed;
    while (!signal.aborted) {
      try {
        this.#host = await openAndJoin(this.#options);
        if (!signal.aborted) await this.#onRenewed(this.#host);
        log.info({}, "This replica has joined again");
        if (!signal.aborted) await this.#host.lifecycle.closed;
      } catch (error) {
        log.error({ error: messageOf(error) }, "This replica could not join again");
        await setTimeout(REOPEN_PAUSE_MS, undefined, { signal }).catch(() => {});
      }
      await this.#host.lifecycle
        .close()
        .catch((error: unknown) => log.error({ error: messageOf(error) }, "This replica did not close cleanly"));
    }
  }
}

async function openAndJoin(options: HostOptions): Promise<Host> {
  const host = await openHost(options);
  const { replicas } = host;
  if (!replicas) return host;
  try {
    const { peerHost: address = replicas.localAddress, peerPort: port = 0, log = silentLogger } = options;
    const { startPeerServer } = await import("./replicas/peer-server.ts");
    const { close, ...contact } = await startPeerServer(host, { address, port, log });
    void host.lifecycle.closed.then(close);
    await replicas.join(contact);
    return host;
  } catch (error) {
    await host.lifecycle.close();
    throw error;
  }
}
