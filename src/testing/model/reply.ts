import { once } from "node:events";
import { type ServerResponse, STATUS_CODES } from "node:http";
import type { JsonObject } from "../../port/json.ts";
import { type Answer, type Dialect, newId } from "./dialect.ts";
import type { ModelAnswer, ModelError, ModelReply, ModelRequest } from "./types.ts";

const DEFAULT_USAGE = {
  inputTokens: 100,
  outputTokens: 10,
  cachedInputTokens: 0,
  cacheWriteTokens: 0,
  reasoningTokens: 0,
};

/** Writes a script's reply in the dialect that asked for it. It throws where the connection is to be dropped. */
export async function sendReply(
  response: ServerResponse,
  { dialect, request, reply }: { dialect: Dialect; request: ModelRequest; reply: ModelReply },
): Promise<void> {
  if ("error" in reply) return sendError(response, dialect, reply.error);
  const answer: Answer = {
    ...reply,
    model: request.model,
    hasText: reply.text !== undefined || reply.cut === true,
    toolCalls: (reply.toolCalls ?? []).map((call) => ({ ...call, id: newId("call") })),
    usage: { ...DEFAULT_USAGE, ...reply.usage },
  };
  if (!request.streamed) {
    let text = "";
    for await (const delta of deltasOf(reply)) text += delta;
    return sendJson(response, 200, dialect.whole(answer, text));
  }
  response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" });
  for await (const data of dialect.stream(answer, deltasOf(reply))) {
    if (!response.write(frame(data))) await once(response, "drain", { signal: request.signal });
  }
  response.end();
}

export function sendError(response: ServerResponse, dialect: Dialect, { status, body, headers }: ModelError): void {
  sendJson(
    response,
    status,
    body ?? dialect.error(status, `Scripted error: ${STATUS_CODES[status] ?? status}`),
    headers,
  );
}

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers?: ModelError["headers"],
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

async function* deltasOf({ text = [], cut }: ModelAnswer): AsyncGenerator<string> {
  yield* typeof text === "string" ? [text] : text;
  if (cut) throw new Error("The script cut the stream.");
}

function frame(data: JsonObject | string): string {
  if (typeof data === "string") return `data: ${data}\n\n`;
  return `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`;
}
