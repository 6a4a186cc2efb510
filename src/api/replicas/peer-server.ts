import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { Host } from "../../host/host.ts";
import { handOver } from "../../host/replicas/ask-peer.ts";
import { isSameSecret } from "../../kit/digest.ts";
import { DroverError, messageOf } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import { parseInput } from "../../resources/common.ts";
import type { Contact } from "../../store/shared.ts";
import { runHere } from "../dispatch.ts";
import type { Operation } from "../operation.ts";
import { OPERATION_NAMES, operations } from "../operations/index.ts";
import { leaseFor } from "./placement.ts";

export interface PeerServer extends Contact {
  close(): void;
}

/** Takes the work that other replicas pass on. They have checked the caller, and keep the idempotency key. */
export async function startPeerServer(
  host: Host,
  { address, port, log }: { address: string; port: number; log: Logger },
): Promise<PeerServer> {
  if (address === "0.0.0.0" || address === "::")
    throw new DroverError(
      "invalid_config",
      `peerHost must be an address that the other replicas can reach, not ${address}.`,
    );
  const token = randomBytes(32).toString("base64url");
  const handle = (request: IncomingMessage, response: ServerResponse): void => {
    if (!isSameSecret(request.headers.authorization ?? "", token)) return void response.writeHead(401).end();
    serve(host, request, response).catch((error: unknown) => {
      if (response.headersSent || response.destroyed) {
        log.debug({ error: messageOf(error) }, "A reply to a replica was cut");
        return void response.destroy();
      }
      if (!(error instanceof DroverError)) log.error({ error: messageOf(error) }, "A request from a replica failed");
      const known =
        error instanceof DroverError ? error : new DroverError("internal", "A replica failed unexpectedly.");
      request.resume();
      response.writeHead(500).end(JSON.stringify(known));
    });
  };
  // Longer than the asking side keeps a connection, so that one is never closed under a request.
  const server = createServer({ keepAliveTimeout: 120_000, requestTimeout: 0 }, handle).on("checkContinue", handle);
  await once(server.listen(port, address), "listening").catch((cause: unknown) => {
    throw new DroverError("invalid_config", `Cannot listen for other replicas: ${messageOf(cause)}.`, { cause });
  });
  const url = `http://${isIPv6(address) ? `[${address}]` : address}:${(server.address() as AddressInfo).port}`;
  return { url, token, close: () => server.close().closeAllConnections() };
}

async function serve(host: Host, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const name = OPERATION_NAMES.find((known) => `/${known}` === request.url);
  if (!name) throw new DroverError("unsupported", "The replica that has the work runs an older Drover.");
  const operation: Operation = operations[name];
  const connected = new AbortController();
  response.once("close", () => connected.abort());
  const { input: header, "id-seed": idSeed } = request.headers;
  const input = parseInput(
    operation.input,
    header ? JSON.parse(decodeURIComponent(String(header))) : await json(request),
  );

  const leased = await leaseFor(host, name, input);
  using place = leased && (await host.replicas?.place(leased));
  if (place?.peer) throw handOver();
  if (header) response.writeContinue();
  const output = await runHere(host, {
    name,
    input,
    idSeed: idSeed?.toString(),
    signal: connected.signal,
    content: request.iterator({ destroyOnReturn: false }),
  });
  if (operation.kind === "call" || operation.kind === "upload") return void response.end(JSON.stringify({ output }));
  response.flushHeaders();
  const items = output as AsyncIterable<unknown>;
  await pipeline(operation.kind === "feed" ? asLines(items) : items, response);
}

async function* asLines(batches: AsyncIterable<unknown>): AsyncGenerator<string> {
  for await (const batch of batches) yield `${JSON.stringify(batch)}\n`;
}
