import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { END_OF_FEED } from "../api/routes.ts";

/** Well inside the minute after which proxies drop a silent response. */
const HEARTBEAT_MS = 15_000;

/**
 * Sends items as server-sent events, one write for each batch. It reads the next batch only when the client has taken
 * the last, so a stalled client holds nothing else. An item's numeric `id` is the cursor to resume after.
 */
export async function sendEvents(
  response: ServerResponse,
  batches: AsyncIterable<unknown[]>,
  signal: AbortSignal,
  cursorOf: (item: unknown) => number | string | undefined = numericId,
): Promise<void> {
  response.setHeader("content-type", "text/event-stream; charset=utf-8").writeHead(200, {
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
  });
  // A first batch that is at hand goes out in one write with the headers.
  response.cork();
  response.flushHeaders();
  setImmediate(() => response.uncork());
  const heartbeat = setInterval(() => response.writableNeedDrain || response.write(":\n\n"), HEARTBEAT_MS);
  try {
    for await (const batch of batches) {
      if (!response.write(batch.map((item) => frame(item, cursorOf(item))).join("")))
        await once(response, "drain", { signal });
    }
    // Tells a client that the stream is whole, and was not cut.
    response.write(`: ${END_OF_FEED}\n\n`);
  } finally {
    clearInterval(heartbeat);
    response.end();
  }
}

function frame(item: unknown, cursor: number | string | undefined): string {
  return `${cursor === undefined ? "" : `id: ${cursor}\n`}data: ${JSON.stringify(item)}\n\n`;
}

function numericId(item: unknown): number | undefined {
  const id = typeof item === "object" && item !== null && "id" in item ? item.id : undefined;
  return typeof id === "number" ? id : undefined;
}
