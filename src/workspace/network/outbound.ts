import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import {
  Agent,
  type ClientRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type RequestOptions,
  request,
} from "node:http";
import { connect, isIP, type Socket } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls } from "node:tls";
import { companyProxy, proxyAuthorization } from "./company-proxy.ts";
import { authorityOf, type Endpoint, endpointOf } from "./policy.ts";

const CONNECT_TIMEOUT_MS = 4000;

const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|expect|host)$/;

export interface Destination extends Endpoint {
  /** Addresses that were judged already. They are dialled, and the name is not looked up again. */
  readonly addresses?: readonly LookupAddress[];
}

/** Opens a connection out of the service, through the company's proxy where there is one. */
export async function dial(destination: Destination): Promise<Socket> {
  const proxy = companyProxy(destination, "https");
  if (!proxy) return connectDirectly(destination);
  const socket = await connectToProxy(proxy);
  const path = authorityOf(pinned(destination));
  const headers = { host: path, ...proxyAuthorization(proxy) };
  const asked = request({ method: "CONNECT", path, headers, createConnection: () => socket }).end();
  const [reply, , head] = (await inTime(socket, once(asked, "connect"))) as [IncomingMessage, Socket, Buffer];
  if (reply.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy ${proxy.host} answered ${reply.statusCode}`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

export interface Outgoing {
  readonly method?: string;
  readonly headers: OutgoingHttpHeaders;
  readonly signal: AbortSignal;
  /** With these, the request gets a connection of its own, to one of them. */
  readonly addresses?: Destination["addresses"];
}

/** Begins a request out of the service. It follows no redirect. */
export function send(url: URL, { method, headers, signal, addresses }: Outgoing): ClientRequest {
  const destination = { ...endpointOf(url), addresses };
  const secure = url.protocol === "https:";
  // Proxies commonly refuse a tunnel to any port but 443, so plain HTTP goes to them as a request.
  const proxy = secure ? undefined : companyProxy(destination, "http");
  const open = async (): Promise<Socket> => {
    if (secure) return encrypt(await dial(destination), destination.host);
    return proxy ? connectToProxy(proxy) : connectDirectly(destination);
  };
  const options: DialOptions = {
    host: destination.host,
    port: destination.port,
    method,
    path: `${proxy ? `http://${authorityOf(pinned(destination))}` : ""}${url.pathname}${url.search}`,
    headers: { ...headers, host: url.host, ...(proxy && proxyAuthorization(proxy)) },
    signal,
    agent: addresses ? new DialAgent() : pools[secure ? "https" : "http"],
    open,
  };
  return request(options);
}

/** The headers that a proxy passes on. */
export function endToEnd(message: IncomingMessage): Record<string, string[]> {
  const entries = Object.entries(message.headersDistinct as Record<string, string[]>);
  return Object.fromEntries(entries.filter(([name]) => !HOP_BY_HOP.test(name)));
}

type DialOptions = RequestOptions & { readonly open: () => Promise<Socket> };

/** Pools connections as any agent does, and leaves making them to the request. */
class DialAgent extends Agent {
  override createConnection(options: DialOptions, done?: (error: Error | null, socket: Duplex) => void): undefined {
    options.open().then(
      (socket) => done?.(null, socket),
      (error) => done?.(error, undefined as never),
    );
  }
}

const pools = {
  http: new DialAgent({ keepAlive: true, timeout: 60_000 }),
  https: new DialAgent({ keepAlive: true, timeout: 60_000 }),
};

function pinned({ host, port, addresses }: Destination): Endpoint {
  return { host: addresses?.[0]?.address ?? host, port };
}

async function connectDirectly({ host, port, addresses }: Destination): Promise<Socket> {
  const socket = connect({
    host,
    port,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 30_000,
    autoSelectFamily: true,
    lookup: addresses && ((_name, _options, found) => process.nextTick(found, null, [...addresses])),
  });
  await inTime(socket, once(socket, "connect"));
  return socket;
}

async function connectToProxy(proxy: URL): Promise<Socket> {
  const endpoint = endpointOf(proxy);
  const socket = await connectDirectly(endpoint);
  return proxy.protocol === "https:" ? encrypt(socket, endpoint.host) : socket;
}

async function encrypt(socket: Socket, host: string): Promise<Socket> {
  const secured = connectTls({ socket, host, servername: isIP(host) ? undefined : host });
  await inTime(secured, once(secured, "secureConnect"));
  return secured;
}

async function inTime<Result>(socket: Socket, step: Promise<Result>): Promise<Result> {
  const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_TIMEOUT_MS);
  try {
    return await step;
  } finally {
    clearTimeout(timer);
  }
}

/** When every address of a name fails, Node's error has a code and no message. */
export function describeNetworkError(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || (code ?? "the connection failed");
}
