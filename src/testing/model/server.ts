import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { messageOf } from "../../port/errors.ts";
import { chat } from "./chat.ts";
import type { Dialect } from "./dialect.ts";
import { gemini } from "./gemini.ts";
import { messages } from "./messages.ts";
import { sendError, sendJson, sendReply } from "./reply.ts";
import { responses } from "./responses.ts";
import type { ModelMessage, ModelRequest, ModelRoutes, ModelScript, RouteRequest } from "./types.ts";

const DIALECTS: readonly Dialect[] = [responses, chat, messages, gemini];
const BYTES_PER_TOKEN = 4;
const COUNTING_ROUTES: ModelRoutes = {
  "POST /messages/count_tokens": ({ body }) => ({ input_tokens: Math.ceil(body.length / BYTES_PER_TOKEN) }),
  "POST :countTokens": ({ body }) => ({ totalTokens: Math.ceil(body.length / BYTES_PER_TOKEN) }),
};

export interface ScriptedModelOptions {
  /** Answers each call. What it throws becomes a 400 with that message. */
  readonly script: ModelScript;
  /** When set, a model call with any other key gets 401. */
  readonly apiKey?: string;
  readonly routes?: ModelRoutes;
  /** Whether to keep `requests`. Turn it off for a server that runs long. Default: true. */
  readonly record?: boolean;
  /** Default: a free one. */
  readonly port?: number;
}

export interface ScriptedModel extends AsyncDisposable {
  /** The origin. Any path prefix, such as `/v1`, is accepted. */
  readonly url: string;
  /** The calls that reached the script, in order. */
  readonly requests: readonly ModelRequest[];
  close(): Promise<void>;
}

/** Serves OpenAI's Responses and Chat Completions, Anthropic's Messages and Gemini on loopback, from one script. */
export async function startScriptedModel(options: ScriptedModelOptions): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];
  const script: ModelScript = (request) => {
    if (options.record !== false) requests.push(request);
    return options.script(request);
  };
  const server = createServer({ noDelay: true, keepAliveTimeout: 60_000 }, (incoming, response) => {
    // Ending the socket, unlike destroying it, still delivers the deltas that were written before a cut.
    serve(incoming, response, { ...options, script }).catch(() => response.socket?.end());
  });
  // Codex 0.177 tries a WebSocket first, and only this status makes it fall back at once.
  server.on("upgrade", (_, socket) => socket.on("error", () => {}).end("HTTP/1.1 426 Upgrade Required\r\n\r\n"));
  await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening");

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}`, requests, close, [Symbol.asyncDispose]: close };
}

async function serve(
  incoming: IncomingMessage,
  response: ServerResponse,
  options: ScriptedModelOptions,
): Promise<void> {
  const hangUp = new AbortController();
  response.once("close", () => response.writableEnded || hangUp.abort());
  const url = new URL(incoming.url ?? "/", "http://127.0.0.1");
  const raw: RouteRequest = { url, headers: incoming.headers, body: await readText(incoming) };

  const route = Object.entries({ ...COUNTING_ROUTES, ...options.routes }).find(([name]) => {
    const [method, ending = ""] = name.split(" ");
    return method === incoming.method && url.pathname.endsWith(ending);
  });
  if (route) return sendRouted(response, await route[1](raw));

  const dialect = DIALECTS.find(({ path }) => incoming.method === "POST" && path.test(url.pathname));
  if (!dialect) return sendJson(response, 404, { error: { message: `There is no ${url.pathname}.` } });
  if (options.apiKey !== undefined && !carriesKey(raw, options.apiKey)) {
    return sendError(response, dialect, { status: 401 });
  }
  try {
    const request = readRequest(dialect, raw, hangUp.signal);
    const reply = await options.script(request);
    await sendReply(response, { dialect, request, reply }).catch(() => response.socket?.end());
  } catch (error) {
    sendJson(response, 400, dialect.error(400, messageOf(error)));
  }
}

async function sendRouted(response: ServerResponse, reply: unknown): Promise<void> {
  if (reply instanceof Response)
    sendJson(response, reply.status, await reply.text(), Object.fromEntries(reply.headers));
  else sendJson(response, 200, reply ?? {});
}

function carriesKey({ headers, url }: RouteRequest, key: string): boolean {
  const bearer = headers.authorization?.replace(/^Bearer /i, "");
  return [bearer, headers["x-api-key"], headers["x-goog-api-key"], url.searchParams.get("key")].includes(key);
}

function readRequest(dialect: Dialect, { url, headers, body: json }: RouteRequest, signal: AbortSignal): ModelRequest {
  const body = JSON.parse(json);
  const conversation = dialect.read(body, url.pathname);
  const all = conversation.messages;
  const answered = all.findLastIndex(({ role }, index) => role === "assistant" && all[index + 1]?.role !== "call");
  const since = (role: ModelMessage["role"]): string[] =>
    all.slice(answered + 1).flatMap((message) => (message.role === role ? message.text : []));
  return {
    ...conversation,
    dialect: dialect.name,
    path: url.pathname,
    headers,
    body,
    signal,
    text: all.map(({ text }) => text).join("\n"),
    prompt: since("user").join("\n"),
    toolResults: since("tool"),
  };
}
