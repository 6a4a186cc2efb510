import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type RequestRoom, readBody, requestRoom } from "../../kit/request-room.ts";
import type { BrokerSpec } from "../../port/broker.ts";
import { masking, scrub } from "../../port/echoes.ts";
import { DroverError, Failure, failureKindOfStatus, hasCode, messageOf } from "../../port/errors.ts";
import { readLimited } from "../read-limited.ts";
import { declaredPath, type UpstreamRequest, upstreamRequest } from "./broker-request.ts";
import { describeNetworkError, endToEnd, send } from "./outbound.ts";
import { holdAtFirstTool, type ModelCallWatcher } from "./tool-gate.ts";
import { untilClosed } from "./until-closed.ts";

const MAX_MIB_IN_HAND = 256;
const MAX_ERROR_BYTES = 2 ** 20;
/** The first retry is for a kept connection that the endpoint had just closed. */
const RETRY_DELAYS_MS = [0, 250, 750, 1500];
const RETRY_WINDOW_MS = 3000;
/** Tells the vendors' SDKs not to try again. */
const FINAL = { "x-should-retry": "false" };

const ErrorBody = z.object({
  error: z.union([z.string(), z.object({ message: z.string() }).transform(({ message }) => message)]),
});

export interface BrokerAccess {
  /** Whether the process has work. While it has none, its placeholder is worthless. */
  active(): boolean;
  /** Asked for each request, and after a 401 once more, with the one that was refused. Undefined: none is sent. */
  secret(refused?: string): Promise<string | undefined>;
  readonly watcher?: ModelCallWatcher;
}

interface Exchange {
  readonly request: IncomingMessage;
  readonly body: Buffer;
  readonly signal: AbortSignal;
}

/** Serves one grant: forwards the declared routes to a model endpoint, and adds the credential on the way. */
export class Broker {
  readonly placeholder = `drover-${randomBytes(24).toString("hex")}`;
  readonly #spec: BrokerSpec;
  readonly #access: BrokerAccess;
  readonly #room: RequestRoom;

  /** The brokers of a workspace share one `room`. */
  constructor(spec: BrokerSpec, access: BrokerAccess, room = modelRequestRoom()) {
    if (!/^https?:\/\//i.test(spec.upstream) || !URL.canParse(spec.upstream)) {
      throw new DroverError("invalid_config", "The base URL must be an http:// or https:// URL.");
    }
    this.#spec = spec;
    this.#access = access;
    this.#room = room;
  }

  /** Never rejects. */
  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = declaredPath(request, this.#spec.routes);
    if (path === undefined) return refuse(response, 404, "Drover's key broker does not forward this route.");
    if (!this.#access.active()) return refuse(response, 403, "This key works only while its agent has work.");
    const signal = untilClosed(response);
    const report = (failure: Failure): void => this.#spec.onFault?.({ failure, path, headers: request.headers });
    try {
      const body = await readBody(request, response, [this.#room]);
      const { watcher } = this.#access;
      watcher?.onRequest();
      const { reply, secret } = await this.#authorize({ request, body, signal });
      const status = reply.statusCode ?? 502;
      if (status < 300) return await relay(reply, response, { secret, watcher, signal });
      const text = scrub(await readError(reply), secret);
      if (status < 400) {
        const location = scrub(reply.headers.location ?? "elsewhere", secret);
        throw new Failure("endpoint_unreachable", `The model endpoint redirects to ${location}. Correct the base URL.`);
      }
      const refused = failureKindOfStatus(status) === "auth_required";
      if (refused)
        report(
          new Failure("auth_required", `The model endpoint refused the credential (${status}): ${reasonIn(text)}`),
        );
      const { "content-length": _length, "content-encoding": _encoding, ...headers } = replyHeaders(reply, secret);
      response.writeHead(status, { ...headers, ...(refused && FINAL) }).end(text);
    } catch (error) {
      // A reply that broke off must not look complete. The CLI then retries it.
      if (signal.aborted || response.headersSent) return void response.destroy();
      if (error instanceof Failure) report(error);
      request.resume();
      refuse(response, statusOf(error), messageOf(error));
    }
  }

  async #authorize(exchange: Exchange): Promise<{ reply: IncomingMessage; secret: string | undefined }> {
    const secret = await this.#access.secret();
    const reply = await this.#deliver(exchange, secret);
    if (reply.statusCode !== 401) return { reply, secret };
    const renewed = await this.#access.secret(secret).catch((error) => {
      reply.resume();
      throw error;
    });
    if (renewed === secret) return { reply, secret };
    reply.resume();
    return { reply: await this.#deliver(exchange, renewed), secret: renewed };
  }

  async #deliver(exchange: Exchange, secret: string | undefined): Promise<IncomingMessage> {
    const { upstream } = this.#spec;
    const outgoing = upstreamRequest(exchange.request, { upstream, placeholder: this.placeholder, secret });
    if (secret !== undefined && !outgoing.keyed)
      throw new DroverError("unauthorized", "The request lacks this process's key.");
    if (/[^ -~]/.test(secret ?? "")) {
      throw new Failure("auth_required", "The credential holds a line break or another character that no key has.");
    }
    let deadline: number | undefined;
    for (let attempt = 0; ; attempt += 1) {
      try {
        return await attemptOnce(outgoing, exchange);
      } catch (cause) {
        deadline ??= Date.now() + RETRY_WINDOW_MS;
        const delay = RETRY_DELAYS_MS[attempt];
        if (delay === undefined || Date.now() > deadline) {
          const problem = `The model endpoint ${upstream} cannot be reached: ${describeNetworkError(cause)}.`;
          throw new Failure("endpoint_unreachable", problem, { cause });
        }
        await sleep(delay, undefined, { signal: exchange.signal });
      }
    }
  }
}

/** A request is held whole, to be sent again. */
export function modelRequestRoom(): RequestRoom {
  return requestRoom(MAX_MIB_IN_HAND, "This workspace has too many large model requests open at once.");
}

async function attemptOnce(
  { url, headers }: UpstreamRequest,
  { request, body, signal }: Exchange,
): Promise<IncomingMessage> {
  // Once the reply has begun, an error reaches its reader.
  const outgoing = send(url, { method: request.method, headers, signal }).on("error", () => {});
  const [reply] = await once(outgoing.end(body), "response");
  return reply;
}

async function relay(
  reply: IncomingMessage,
  response: ServerResponse,
  { secret, watcher, signal }: { secret?: string; watcher?: ModelCallWatcher; signal: AbortSignal },
): Promise<void> {
  response.writeHead(reply.statusCode ?? 200, replyHeaders(reply, secret));
  if (reply.readableLength === 0) response.flushHeaders();
  const chunks = secret ? masking(reply, [secret]) : reply;
  // Unlike `pipe`, iterating joins all the chunks that one read brought into one write.
  for await (const chunk of watcher ? holdAtFirstTool(chunks, watcher) : chunks) {
    if (!response.write(chunk)) await once(response, "drain", { signal });
  }
  response.end();
}

function replyHeaders(reply: IncomingMessage, secret: string | undefined): OutgoingHttpHeaders {
  const entries = Object.entries(endToEnd(reply)).filter(([name]) => name !== "set-cookie");
  return Object.fromEntries(entries.map(([name, values]) => [name, values.map((value) => scrub(value, secret))]));
}

/** A body that cannot be scrubbed is withheld. */
async function readError(reply: IncomingMessage): Promise<string> {
  const body = await readLimited(reply, MAX_ERROR_BYTES).catch(() => undefined);
  const readable = body && (reply.headers["content-encoding"] ?? "identity") === "identity";
  return readable ? body.toString() : errorJson(`The model endpoint answered ${reply.statusCode}.`);
}

function reasonIn(text: string): string {
  try {
    return ErrorBody.parse(JSON.parse(text)).error;
  } catch {
    return text;
  }
}

function statusOf(error: unknown): number {
  if (hasCode(error, "too_large")) return 413;
  if (hasCode(error, "limit_reached")) return 429;
  return error instanceof DroverError && error.code !== "endpoint_unreachable" ? 401 : 502;
}

function refuse(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, { "content-type": "application/json", ...(status !== 429 && FINAL) })
    .end(errorJson(message));
}

/** In a shape that the SDKs of OpenAI, Anthropic and Google all read. */
function errorJson(message: string): string {
  return JSON.stringify({ type: "error", error: { type: "api_error", message } });
}
