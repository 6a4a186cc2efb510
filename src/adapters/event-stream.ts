import { onAbort } from "../port/abort.ts";

/** Well inside the minute after which proxies drop a silent response. */
const HEARTBEAT_MS = 15_000;

export interface EventStreamOptions {
  readonly signal?: AbortSignal;
  readonly headers?: Record<string, string>;
}

/** Sends each item as a server-sent event: a string as it is, and anything else as JSON. */
export function eventStream(
  produce: (signal: AbortSignal) => AsyncIterator<unknown>,
  { signal, headers }: EventStreamOptions,
): Response {
  const reading = new AbortController();
  const listening = onAbort(signal, () => reading.abort(signal?.reason));
  const items = produce(reading.signal);
  const encoder = new TextEncoder();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const send = (text: string): void => {
        if (!reading.signal.aborted) controller.enqueue(encoder.encode(text));
      };
      const heartbeat = setInterval(send, HEARTBEAT_MS, ":\n\n");
      const { done, value } = await items.next().finally(() => clearInterval(heartbeat));
      if (!done) return send(`data: ${typeof value === "string" ? value : JSON.stringify(value)}\n\n`);
      listening[Symbol.dispose]();
      controller.close();
    },
    async cancel() {
      listening[Symbol.dispose]();
      reading.abort();
      await items.return?.();
    },
  });
  return new Response(body, {
    headers: {
      "content-type": "text/event-stream; charset=utf-8",
      "cache-control": "no-cache, no-transform",
      "x-accel-buffering": "no",
      ...headers,
    },
  });
}
