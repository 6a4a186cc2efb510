import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Transport, TransportSendOptions } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  ErrorCode,
  type JSONRPCMessage,
  JSONRPCMessageSchema,
  type JSONRPCNotification,
  type JSONRPCRequest,
  type RequestId,
  SUPPORTED_PROTOCOL_VERSIONS,
} from "@modelcontextprotocol/sdk/types.js";

const MAX_BODY_BYTES = 4 * 1024 * 1024;
const SESSION_HEADER = "mcp-session-id";
const LOCAL_ORIGIN = /^https?:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?$/;
const CANCELLED = "notifications/cancelled";

/** A request whose reply is still owed. */
interface Exchange {
  readonly id: RequestId;
  readonly session: unknown;
  readonly response: ServerResponse;
}

/**
 * The server's side of Streamable HTTP, for any number of clients and with no state between requests. The SDK's own
 * stateless transport serves one request, so it cannot hear that request's cancellation, and it must choose between
 * JSON and a stream in advance. Here a reply is JSON unless something has to be sent before it.
 */
export class HttpTransport implements Transport {
  onmessage?: Transport["onmessage"];
  onclose?: Transport["onclose"];
  readonly #exchanges = new Map<RequestId, Exchange>();
  /** Each of our own requests has a random id, so that only the client that was asked can answer, on this instance. */
  readonly #asked = new Map<RequestId, { readonly id: RequestId; readonly during: RequestId }>();
  #lastId = 0;
  #closed = false;

  async start(): Promise<void> {}

  /** `body` is for a framework that has already read it. */
  async handle(request: IncomingMessage, response: ServerResponse, body?: unknown): Promise<void> {
    const { origin, "mcp-protocol-version": version } = request.headers;
    if (origin !== undefined && !LOCAL_ORIGIN.test(origin))
      return refuse(response, 403, "A web page may not call tools.");
    if (request.method !== "POST") return void response.writeHead(405, { allow: "POST" }).end();
    const json = body ?? (await readJson(request, response));
    if (response.writableEnded || response.destroyed) return;
    if (this.#closed) return void response.writeHead(404).end();
    if (json === undefined) return refuse(response, 400, "The body is not JSON.", ErrorCode.ParseError);
    const message = JSONRPCMessageSchema.safeParse(json).data;
    if (!message) return refuse(response, 400, "Expected one JSON-RPC message.");
    const isNegotiating = "method" in message && message.method === "initialize";
    if (version !== undefined && !isNegotiating && !SUPPORTED_PROTOCOL_VERSIONS.includes(String(version)))
      return refuse(response, 400, `The protocol version must be one of ${SUPPORTED_PROTOCOL_VERSIONS.join(", ")}.`);

    const session = request.headers[SESSION_HEADER];
    if ("method" in message && "id" in message) return this.#open(message, session, response);
    if (!("method" in message)) this.#answer(message);
    else if (message.method !== CANCELLED) this.onmessage?.(message);
    else {
      for (const [ownId, exchange] of this.#exchanges) {
        if (exchange.id === message.params?.requestId && exchange.session === session) this.#cancel(ownId);
      }
    }
    response.writeHead(202).end();
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if (!("method" in message)) {
      const exchange = this.#take(message.id ?? "");
      if (exchange) reply(exchange.response, { ...message, id: exchange.id });
      return;
    }
    const during = options?.relatedRequestId ?? "";
    const response = this.#exchanges.get(during)?.response;
    if (!response) return;
    if (message.method === CANCELLED) return this.#withdraw(message, response);
    if (!("id" in message)) return stream(response, event(message));
    const id = randomUUID();
    this.#asked.set(id, { id: message.id, during });
    stream(response, event({ ...message, id }));
  }

  /** Keeps proxies and HTTP clients from closing a request that is taking long. */
  keepAlive(requestId: RequestId): void {
    const response = this.#exchanges.get(requestId)?.response;
    if (response) stream(response, ": working\n\n");
  }

  async close(): Promise<void> {
    this.#closed = true;
    const error = { code: ErrorCode.ConnectionClosed, message: "The server has closed." };
    for (const [ownId, { id, response }] of this.#exchanges) {
      reply(response, { jsonrpc: "2.0", id, error });
      this.#cancel(ownId);
    }
    this.onclose?.();
  }

  /** Clients choose the same ids, so the server sees ids of ours. A session id only tells their cancellations apart. */
  #open(request: JSONRPCRequest, session: unknown, response: ServerResponse): void {
    const ownId = ++this.#lastId;
    if (request.method === "initialize") response.setHeader(SESSION_HEADER, randomUUID());
    this.#exchanges.set(ownId, { id: request.id, session, response });
    response.once("close", () => this.#cancel(ownId));
    this.onmessage?.({ ...request, id: ownId });
  }

  #answer(message: JSONRPCMessage & { id?: RequestId }): void {
    const asked = this.#asked.get(message.id ?? "");
    if (asked) this.onmessage?.({ ...message, id: asked.id });
  }

  /** The client knows our request by its random id. */
  #withdraw(message: JSONRPCNotification, response: ServerResponse): void {
    for (const [requestId, { id }] of this.#asked) {
      if (id !== message.params?.requestId) continue;
      this.#asked.delete(requestId);
      stream(response, event({ ...message, params: { ...message.params, requestId } }));
    }
  }

  /** A request that its client cancelled gets no reply, so its stream just ends. */
  #cancel(ownId: RequestId): void {
    const exchange = this.#take(ownId);
    if (!exchange) return;
    this.onmessage?.({ jsonrpc: "2.0", method: CANCELLED, params: { requestId: ownId } });
    if (exchange.response.writableEnded) return;
    stream(exchange.response, ": cancelled\n\n");
    exchange.response.end();
  }

  #take(ownId: RequestId): Exchange | undefined {
    const exchange = this.#exchanges.get(ownId);
    this.#exchanges.delete(ownId);
    for (const [id, { during }] of this.#asked) if (during === ownId) this.#asked.delete(id);
    return exchange;
  }
}

async function readJson(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of request) {
      bytes += chunk.length;
      if (bytes <= MAX_BODY_BYTES) chunks.push(chunk);
      else if (!response.writableEnded) refuse(response, 413, `A request may have ${MAX_BODY_BYTES} bytes at most.`);
    }
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}

function refuse(response: ServerResponse, status: number, message: string, code = ErrorCode.InvalidRequest): void {
  response.statusCode = status;
  reply(response, { jsonrpc: "2.0", error: { code, message } });
}

function reply(response: ServerResponse, message: JSONRPCMessage): void {
  if (response.headersSent) response.end(event(message));
  else response.setHeader("content-type", "application/json").end(JSON.stringify(message));
}

function stream(response: ServerResponse, text: string): void {
  if (!response.headersSent)
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  response.write(text);
}

function event(message: JSONRPCMessage): string {
  return `event: message\ndata: ${JSON.stringify(message)}\n\n`;
}
