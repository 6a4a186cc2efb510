import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { invokeCall, invokeDownload, invokeFeed, invokeUpload } from "../api/invoke.ts";
import {
  type CallName,
  type FeedName,
  isKind,
  OPERATION_NAMES,
  type OperationName,
  operations,
} from "../api/operations/index.ts";
import { END_OF_FEED, hasJsonBody, routeOf } from "../api/routes.ts";
import type { Host } from "../host/host.ts";
import type { Cursor } from "../host/turns.ts";
import { DroverError, messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Token } from "../resources/token.ts";
import type { InstallProgress } from "../workspace/installer.ts";
import { addAdapterRoutes } from "./adapters.ts";
import type { Identify } from "./auth.ts";
import { bodyOf, sendBytes } from "./bytes.ts";
import { readInput } from "./input.ts";
import type { Limits } from "./limits.ts";
import { sendEvents } from "./sse.ts";

export interface RouteServices {
  readonly host: Host;
  readonly identify: Identify;
  readonly log: Logger;
  readonly limits: Limits;
}

/** One route for each operation. */
export function addOperationRoutes(app: FastifyInstance, { host, identify, log, limits }: RouteServices): void {
  const tokens = new WeakMap<FastifyRequest, Token | undefined>();
  // Before the body is read, so that a stranger cannot make the service hold one.
  app.addHook("onRequest", async (request, reply) => {
    const token = await identify(request.headers.authorization);
    limits.admit(token, reply.raw);
    tokens.set(request, token);
  });
  app.addHook("preValidation", async (request, reply) => {
    // An upload's body is left unread, for its operation to stream.
    if (hasJsonBody(request.method)) request.body = await limits.readBody(tokens.get(request), request.raw, reply.raw);
  });
  addAdapterRoutes(app, host, (reply) => ({
    signal: whileConnected(reply),
    idempotencyKey: reply.request.headers["idempotency-key"]?.toString(),
    token: tokens.get(reply.request),
  }));

  async function serveCall(name: CallName, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const operation = operations[name];
    const input = readInput(request, operation);
    const idempotencyKey = request.headers["idempotency-key"]?.toString();
    const options = { signal: whileConnected(reply), idempotencyKey, token: tokens.get(request) };
    if (name === "startTurn" && request.headers.accept?.includes("text/event-stream")) {
      const { id } = await invokeCall(host, name, input, options);
      const after = idempotencyKey && Number(request.headers["last-event-id"] ?? 0);
      reply.raw.setHeader("content-location", routeOf("followTurn").path.replace(":id", id));
      return serveFeed("followTurn", { id, after: after || undefined }, reply);
    }
    const output = await invokeCall(host, name, input, options);
    return reply.code(operation.status ?? 200).send(output);
  }

  async function serveFeed(
    name: FeedName,
    input: unknown,
    reply: FastifyReply,
    idempotencyKey?: string,
  ): Promise<void> {
    const signal = whileConnected(reply);
    const batches = await invokeFeed(host, name, input, { signal, idempotencyKey, token: tokens.get(reply.request) });
    // An EventSource comes back after every stream's end, until it is told this.
    const seen = reply.request.method === "GET" && reply.request.headers["last-event-id"];
    const isInstall = name === "followInstall";
    const hasSeenAll = isInstall
      ? seen === END_OF_FEED
      : seen && name === "followTurn" && (await host.turns.endsBy(input as Cursor));
    if (hasSeenAll) return void reply.code(204).send();
    reply.hijack();
    await sendEvents(reply.raw, batches, signal, isInstall ? installCursor : undefined).catch((error: unknown) => {
      if (!signal.aborted && !(error instanceof DroverError)) log.error({ error: messageOf(error) }, "A stream failed");
    });
  }

  async function serve(name: OperationName, request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    if (isKind(name, "call")) return serveCall(name, request, reply);
    const input = readInput(request, operations[name]);
    if (isKind(name, "feed")) return serveFeed(name, input, reply, request.headers["idempotency-key"]?.toString());
    const options = { signal: whileConnected(reply), token: tokens.get(request) };
    if (isKind(name, "download")) return sendBytes(reply, await invokeDownload(host, name, input, options));
    await invokeUpload(host, name, input, bodyOf(reply), options);
    return reply.code(204).send();
  }

  for (const name of OPERATION_NAMES) {
    const { method, path } = routeOf(name);
    app.route({ method, url: path, handler: (request, reply) => serve(name, request, reply) });
  }
}

/** An install's states are not numbered, so only the last one has a cursor. */
function installCursor(progress: unknown): string | undefined {
  return (progress as InstallProgress).status === "running" ? undefined : END_OF_FEED;
}

function whileConnected({ raw }: FastifyReply): AbortSignal {
  const connected = new AbortController();
  if (raw.destroyed) connected.abort();
  raw.once("close", () => raw.writableFinished || connected.abort());
  return connected.signal;
}
