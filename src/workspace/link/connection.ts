import type { ClientHttp2Stream } from "node:http2";
import { Duplex } from "node:stream";

/**
 * Makes an HTTP/2 stream safe to use as a socket, in two ways. Node 20 frees a batch of writes too early when the last
 * is empty, as an HTTP response's is, so each batch is joined. And a server ends a session in which many streams were
 * reset, so destroying only ends it.
 */
export function asConnection(stream: ClientHttp2Stream): Duplex {
  const connection = new Duplex({
    read: () => void stream.resume(),
    writev(chunks, done): void {
      const bytes = Buffer.concat(chunks.map(({ chunk }) => chunk));
      if (bytes.length === 0 || stream.write(bytes)) done();
      else stream.once("drain", done);
    },
    final(done): void {
      stream.end();
      done();
    },
    destroy(error, done): void {
      stream.resume().end();
      done(error);
    },
  });
  stream
    .on("data", (chunk) => connection.destroyed || connection.push(chunk) || stream.pause())
    .once("end", () => {
      connection.push(null);
      // When the end and the reset arrive together, Node 20 waits for ever for the writes that are pending.
      if (stream.closed) stream.destroy();
    })
    .once("close", () => connection.destroy());
  return connection.on("error", () => {});
}
