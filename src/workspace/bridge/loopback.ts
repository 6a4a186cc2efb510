import { once } from "node:events";
import type { ServerHttp2Stream } from "node:http2";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { handOver } from "./direct.ts";

const parked: ServerHttp2Stream[] = [];
const unserved: Socket[] = [];

/** Opens the port behind which the host serves the tool mount, the key broker and the egress proxy. */
export async function listen(): Promise<number> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    unserved.push(socket.on("error", () => {}));
    pair();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  // The service waits for that itself.
  void handOver(server);
  return port;
}

export function park(stream: ServerHttp2Stream): void {
  parked.push(stream);
  pair();
}

function pair(): void {
  const [stream] = parked;
  const [socket] = unserved;
  if (!stream || !socket) return;
  unserved.shift();
  if (socket.destroyed) {
    pair();
    return;
  }
  parked.shift();
  stream.respond();
  socket.pipe(stream).pipe(socket);
  socket.once("close", () => stream.resume().close());
  stream.once("close", () => socket.destroySoon());
}
