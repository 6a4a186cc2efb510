import type { IncomingHttpHeaders } from "node:http";
import type { JsonObject } from "../../port/json.ts";
import type { Usage } from "../../port/usage.ts";

export type DialectName = "responses" | "chat" | "messages" | "gemini";

/** One call to the model, the same whichever API it came through. */
export interface ModelRequest {
  readonly dialect: DialectName;
  /** Without the query. */
  readonly path: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: JsonObject;
  readonly model: string;
  readonly effort?: string;
  readonly streamed: boolean;
  /** The whole conversation, the system prompt included. */
  readonly messages: readonly ModelMessage[];
  /** The text of all `messages`. */
  readonly text: string;
  /** The user's text since the model last answered without calling a tool. CLIs add reminders of their own to it. */
  readonly prompt: string;
  /** What the tools have returned since then, so its length says which step of a script is due. */
  readonly toolResults: readonly string[];
  /** The names of the tools on offer. */
  readonly tools: readonly string[];
  /** As `data:` URLs. */
  readonly images: readonly string[];
  /** Aborts when the caller hangs up. */
  readonly signal: AbortSignal;
}

export interface ModelMessage {
  /** A `call` is the model's call of a tool, and a `tool` message is its result. */
  readonly role: "system" | "user" | "assistant" | "call" | "tool";
  readonly text: string;
}

export type ModelScript = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

export type ModelReply = ModelAnswer | { readonly error: ModelError };

export interface ModelAnswer {
  readonly reasoning?: string;
  /** Each item is one delta. An async iterable holds the stream open for as long as it likes. */
  readonly text?: string | Iterable<string> | AsyncIterable<string>;
  readonly toolCalls?: readonly ModelToolCall[];
  /** Default: 100 tokens in and 10 out. */
  readonly usage?: Omit<Usage, "costUsd">;
  readonly stopReason?: "max_tokens" | "refusal";
  /** Drops the connection after the last delta of `text`. */
  readonly cut?: boolean;
  /** Responses only: output items to send as they are, such as a `web_search_call`. */
  readonly items?: readonly JsonObject[];
}

export interface ModelToolCall {
  readonly name: string;
  readonly input: unknown;
  /** Responses only. */
  readonly namespace?: string;
  /** Responses only: a custom tool, whose `input` is plain text. */
  readonly freeform?: boolean;
}

export interface ModelError {
  readonly status: number;
  /** Default: an error in the dialect's own shape. */
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string>>;
}

/** Further endpoints, by method and the end of their path: `"GET /models"`. Each returns JSON or a `Response`. */
export type ModelRoutes = Readonly<Record<string, (request: RouteRequest) => unknown>>;

export interface RouteRequest {
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;
}
