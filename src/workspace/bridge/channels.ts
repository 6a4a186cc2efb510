import type { ServerHttp2Stream } from "node:http2";

const waiting = new Map<number, ServerHttp2Stream>();

export function keepChannel(id: number, stream: ServerHttp2Stream): void {
  waiting.set(id, stream);
  stream.once("close", () => waiting.delete(id));
  stream.respond();
}

/** HTTP/2 opens streams in order, so a channel is here before the call that names it. */
export function takeChannel(id: number): ServerHttp2Stream {
  const stream = waiting.get(id);
  if (!stream) throw new Error(`Channel ${id} is closed.`);
  waiting.delete(id);
  return stream;
}
