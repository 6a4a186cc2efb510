import { once } from "node:events";
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";
import { pipeline } from "node:stream/promises";
import { isDeepStrictEqual } from "node:util";
import { onAbort } from "../../port/abort.ts";
import { DroverError, hasCode } from "../../port/errors.ts";
import type { Notice } from "../../port/events.ts";
import type { NetworkPolicy } from "../spec.ts";
import { admit, surroundings } from "./admit.ts";
import { type Destination, describeNetworkError, dial, endToEnd, send } from "./outbound.ts";
import { authorityOf, endpointOf, type HostRule, parseHostRule } from "./policy.ts";
import { untilClosed } from "./until-closed.ts";

/** Tools retry, so a refusal is reported once in this time. */
const NOTICE_WINDOW_MS = 10_000;
const NOTICES_PER_WINDOW = 20;

/** What makes curl, git, npm, pip and Node use the proxy. */
export function proxyEnvironment(origin: string): Record<string, string> {
  const lower = { http_proxy: origin, https_proxy: origin, no_proxy: "localhost,127.0.0.1,::1" };
  const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
  return { ...lower, ...Object.fromEntries(upper) };
}

/** A workspace's only way out: an HTTP proxy that applies its network policy. */
export class EgressProxy {
  readonly #notify: (notice: Notice) => void;
  readonly #reported = new Set<string>();
  #setting: NetworkPolicy = "none";
  #policy: "public" | HostRule[] = [];
  #era = new AbortController();

  constructor(notify: (notice: Notice) => void) {
    this.#notify = notify;
  }

  get open(): boolean {
    return this.#policy.length > 0;
  }

  /** A change cuts the connections that the earlier policy allowed. */
  enforce(setting: NetworkPolicy): void {
    if (isDeepStrictEqual(setting, this.#setting)) return;
    this.#setting = setting;
    const hosts = Array.isArray(setting) ? setting : [];
    this.#policy = setting === "public" ? setting : hosts.flatMap((host) => parseHostRule(host) ?? []);
    this.#era.abort();
    this.#era = new AbortController();
  }

  /** Serves a plain HTTP request. */
  async forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    using _cut = onAbort(this.#era.signal, () => response.destroy());
    const signal = untilClosed(response);
    try {
      const url = parseTarget(request.url ?? "");
      const { addresses } = await this.#admit(url, url.protocol === "https:" ? "https" : "http");
      const chunked = request.headers["transfer-encoding"] ? { "transfer-encoding": "chunked" } : {};
      const headers = { ...endToEnd(request), ...chunked };
      const outgoing = request.pipe(send(url, { method: request.method, headers, signal, addresses }));
      const [reply] = (await once(
        outgoing.on("error", () => {}),
        "response",
      )) as [IncomingMessage];
      await pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply)));
    } catch (error) {
      const { status, text } = explain(error);
      if (response.headersSent) response.destroy();
      else response.writeHead(status, { "content-type": "text/plain" }).end(text);
    }
  }

  /** Serves a CONNECT. */
  async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    using _cut = onAbort(this.#era.signal, () => client.destroy());
    const signal = untilClosed(client);
    try {
      const server = await dial(await this.#admit(parseTarget(`http://${request.url}`), "https"));
      const closed = new Promise((resolve) => server.on("error", () => {}).once("close", resolve));
      using _abandoned = onAbort(signal, () => server.destroySoon());
      client.write("HTTP/1.1 200 Connection established\r\n\r\n");
      server.write(head);
      client.pipe(server).pipe(client);
      await closed;
      client.resume().end();
    } catch (error) {
      const { status, text } = explain(error);
      const headers = `content-length: ${Buffer.byteLength(text)}\r\nconnection: close`;
      client.resume().end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${text}`);
    }
  }

  async #admit(url: URL, scheme: "http" | "https"): Promise<Destination> {
    const endpoint = endpointOf(url);
    const admission = await admit(this.#policy, endpoint, surroundings(scheme));
    if ("destination" in admission) return admission.destination;
    const authority = authorityOf(endpoint);
    const message = `A connection to ${authority} was refused. ${admission.refusal}`;
    if (!this.#reported.has(authority) && this.#reported.size < NOTICES_PER_WINDOW) {
      this.#reported.add(authority);
      setTimeout(() => this.#reported.delete(authority), NOTICE_WINDOW_MS).unref();
      const args = { host: endpoint.host, port: String(endpoint.port), setting: "network" };
      this.#notify({ code: "egress_refused", message, args });
    }
    throw new DroverError("forbidden", message);
  }
}

function parseTarget(target: string): URL {
  const url = URL.canParse(target) ? new URL(target) : undefined;
  if (url && /^https?:$/.test(url.protocol) && /^[\w.:[\]-]{1,255}$/.test(url.hostname)) return url;
  throw new DroverError("forbidden", "The proxy takes an http:// URL, or CONNECT with a host and a port.");
}

function explain(error: unknown): { status: number; text: string } {
  if (hasCode(error, "forbidden")) return { status: 403, text: `${error.message}\n` };
  return { status: 502, text: `The host cannot be reached: ${describeNetworkError(error)}.\n` };
}
