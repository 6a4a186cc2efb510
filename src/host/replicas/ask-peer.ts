import { once } from "node:events";
import { Agent, type ClientRequest, type IncomingMessage, request } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { onAbort } from "../../port/abort.ts";
import { DroverError, ErrorInfo, errorFrom, messageOf } from "../../port/errors.ts";
import type { Peer } from "./presence.ts";

const agent = new Agent({ keepAlive: true, timeout: 60_000 });

/** An operation whose caller has been checked already. */
export interface PeerRequest {
  readonly name: string;
  readonly input: object;
  readonly idSeed?: string;
  readonly content?: AsyncIterable<Uint8Array>;
  readonly signal?: AbortSignal;
}

/** Nothing was done, so the request can go to whoever holds the lease next. */
export function handOver(cause?: unknown): DroverError {
  const message = "No replica can take the work just now. Try again.";
  return new DroverError("closed", message, { cause, details: { isHandOver: true } });
}

export function isHandOver(error: unknown): boolean {
  return error instanceof DroverError && error.details?.isHandOver === true;
}

/** Resolves with the body of the peer's reply, and rejects with the error that the operation threw there. */
export async function askPeer(
  peer: Peer,
  { name, input, idSeed, content, signal }: PeerRequest,
): Promise<IncomingMessage> {
  const headers = { authorization: peer.token, ...(idSeed && { "id-seed": idSeed }) };
  // Content can be read only once, so it is held back until the peer has said that the work is its own.
  const uploading = content && { expect: "100-continue", input: encodeURIComponent(JSON.stringify(input)) };
  const sent = request(`${peer.url}/${name}`, { method: "POST", agent, headers: { ...headers, ...uploading } });
  const listening = [signal, peer.gone].map((each) => onAbort(each, () => sent.destroy(new Error("it is gone"))));
  sent.on("error", () => {}).once("close", () => listening.map((listener) => listener[Symbol.dispose]()));
  if (content) sent.once("continue", () => pipeline(content, sent).catch(() => {})).flushHeaders();
  else sent.end(JSON.stringify(input));

  const reply = await replyTo(sent, signal);
  if (reply.statusCode === 200) return reply;
  const error = errorFrom(ErrorInfo.parse(await json(bodyOf(reply))));
  if (content) sent.destroy();
  throw error;
}

export async function* bodyOf(reply: IncomingMessage): AsyncGenerator<Buffer> {
  try {
    yield* reply;
  } catch (cause) {
    throw unanswered(cause);
  }
}

async function replyTo(sent: ClientRequest, signal: AbortSignal | undefined): Promise<IncomingMessage> {
  try {
    return (await once(sent, "response"))[0];
  } catch (cause) {
    signal?.throwIfAborted();
    if ((cause as NodeJS.ErrnoException).syscall === "connect") throw handOver(cause);
    throw unanswered(cause);
  }
}

/** The work may have been done. A client tries again with its idempotency key, as after a restart. */
function unanswered(cause: unknown): DroverError {
  return new DroverError("closed", `The replica that had the work did not answer: ${messageOf(cause)}.`, { cause });
}
