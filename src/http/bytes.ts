import { Readable } from "node:stream";
import type { FastifyReply } from "fastify";

/** Sends bytes as fast as the client takes them. A source that fails midway cuts the connection. */
export function sendBytes(reply: FastifyReply, bytes: AsyncIterable<Uint8Array>): FastifyReply {
  // An agent wrote them, so a browser must never take them for a page of this origin.
  reply.type("application/octet-stream").header("x-content-type-options", "nosniff");
  return reply.send(Readable.from(bytes, { objectMode: false }));
}

/** The request's body. What a refused upload leaves unread is dropped, so that the refusal still reaches the client. */
export function bodyOf(reply: FastifyReply): AsyncIterable<Uint8Array> {
  const { raw } = reply.request;
  return (async function* read(): AsyncGenerator<Uint8Array> {
    try {
      yield* raw.iterator({ destroyOnReturn: false });
    } finally {
      raw.resume();
    }
  })();
}
