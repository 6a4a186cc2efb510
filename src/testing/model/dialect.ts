import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { JsonObject } from "../../port/json.ts";
import type { Usage } from "../../port/usage.ts";
import type { DialectName, ModelAnswer, ModelRequest, ModelToolCall } from "./types.ts";

/** One vendor's API: how to read its requests and write its replies. */
export interface Dialect {
  readonly name: DialectName;
  readonly path: RegExp;
  read(body: JsonObject, path: string): Conversation;
  stream(answer: Answer, deltas: AsyncIterable<string>): Frames;
  whole(answer: Answer, text: string): JsonObject;
  error(status: number, message: string): JsonObject;
}

/** The `data` of each server-sent event. An object's `type` is also the event's name. */
export type Frames = AsyncIterable<JsonObject | string>;

export type Conversation = Pick<ModelRequest, "model" | "effort" | "streamed" | "messages" | "tools" | "images">;

/** A script's answer, with its defaults filled in. */
export interface Answer extends Pick<ModelAnswer, "reasoning" | "stopReason" | "items"> {
  readonly model: string;
  readonly hasText: boolean;
  readonly toolCalls: readonly (ModelToolCall & { readonly id: string })[];
  readonly usage: Required<Omit<Usage, "costUsd">>;
}

export function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll("-", "")}`;
}

/** Content as OpenAI's and Anthropic's APIs take it: a string, or parts of which some have text. */
export function contentOf<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<(Partial<z.infer<z.ZodObject<Shape>>> & { text?: string })[]> {
  const part = z.object({ ...shape, text: z.string() }).partial();
  const asParts = (content: unknown): unknown => (typeof content === "string" ? [{ text: content }] : content);
  return z.preprocess(asParts, z.array(part).catch([])).default([]) as never;
}

export function textOf(parts: readonly { text?: string }[]): string {
  return parts.flatMap(({ text }) => text ?? []).join("\n");
}

export function openAiError(status: number, message: string): JsonObject {
  const code = { 401: "invalid_api_key", 429: "rate_limit_exceeded" }[status] ?? null;
  return { error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", param: null, code } };
}
