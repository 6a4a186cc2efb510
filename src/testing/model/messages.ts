import { z } from "zod";
import type { JsonObject } from "../../port/json.ts";
import { type Answer, type Conversation, contentOf, type Dialect, type Frames, newId, textOf } from "./dialect.ts";
import type { ModelMessage } from "./types.ts";

const SIGNATURE = "scripted";
const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  500: "api_error",
  529: "overloaded_error",
};

const Message = z.object({
  role: z.enum(["user", "assistant", "system"]),
  content: contentOf({
    type: z.string(),
    input: z.unknown(),
    content: contentOf({}),
    source: z.object({ media_type: z.string(), data: z.string() }).partial(),
  }),
});
const Body = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  output_config: z.object({ effort: z.string().optional() }).optional(),
  system: contentOf({}),
  messages: z.array(Message),
  tools: z.array(z.object({ name: z.string() })).default([]),
});

/** Anthropic's Messages API. */
export const messages: Dialect = {
  name: "messages",
  path: /\/messages$/,
  error: (status, message) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "invalid_request_error", message },
  }),

  read(json): Conversation {
    const body = Body.parse(json);
    const images = body.messages.flatMap(({ content }) => content).filter(({ type }) => type === "image");
    return {
      model: body.model,
      effort: body.output_config?.effort,
      streamed: body.stream,
      messages: [{ role: "system", text: textOf(body.system) }, ...body.messages.flatMap(readMessage)],
      tools: body.tools.map(({ name }) => name),
      images: images.map(({ source }) => `data:${source?.media_type};base64,${source?.data}`),
    };
  },

  async *stream(answer, deltas): Frames {
    let index = -1;
    const start = (content_block: JsonObject): JsonObject => ({
      type: "content_block_start",
      index: ++index,
      content_block,
    });
    const add = (delta: JsonObject): JsonObject => ({ type: "content_block_delta", index, delta });
    const stop = (): JsonObject => ({ type: "content_block_stop", index });

    const usage = usageOf(answer);
    yield {
      type: "message_start",
      message: { ...message(answer, []), stop_reason: null, usage: { ...usage, output_tokens: 0 } },
    };
    if (answer.reasoning) {
      yield start({ type: "thinking", thinking: "", signature: "" });
      yield add({ type: "thinking_delta", thinking: answer.reasoning });
      yield add({ type: "signature_delta", signature: SIGNATURE });
      yield stop();
    }
    if (answer.hasText) {
      yield start({ type: "text", text: "" });
      for await (const text of deltas) yield add({ type: "text_delta", text });
      yield stop();
    }
    for (const { id, name, input } of answer.toolCalls) {
      yield start({ type: "tool_use", id, name, input: {} });
      yield add({ type: "input_json_delta", partial_json: JSON.stringify(input) });
      yield stop();
    }
    yield { type: "message_delta", delta: { stop_reason: stopReason(answer), stop_sequence: null }, usage };
    yield { type: "message_stop" };
  },

  whole: (answer, text) =>
    message(answer, [
      ...(answer.reasoning ? [{ type: "thinking", thinking: answer.reasoning, signature: SIGNATURE }] : []),
      ...(answer.hasText ? [{ type: "text", text }] : []),
      ...answer.toolCalls.map(({ id, name, input }) => ({ type: "tool_use", id, name, input })),
    ]),
};

function readMessage({ role, content }: z.infer<typeof Message>): ModelMessage[] {
  return content.flatMap((block): ModelMessage[] => {
    if (block.type === "tool_use") return [{ role: "call", text: JSON.stringify(block.input) }];
    if (block.type === "tool_result") return [{ role: "tool", text: textOf(block.content ?? []) }];
    return block.text === undefined ? [] : [{ role, text: block.text }];
  });
}

function message(answer: Answer, content: JsonObject[]): JsonObject {
  const head = { id: newId("msg"), type: "message", role: "assistant", model: answer.model };
  return { ...head, content, stop_reason: stopReason(answer), stop_sequence: null, usage: usageOf(answer) };
}

function stopReason(answer: Answer): string {
  return answer.stopReason ?? (answer.toolCalls.length > 0 ? "tool_use" : "end_turn");
}

function usageOf({ usage }: Answer): JsonObject {
  return {
    input_tokens: usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens,
    cache_read_input_tokens: usage.cachedInputTokens,
    cache_creation_input_tokens: usage.cacheWriteTokens,
    output_tokens: usage.outputTokens,
  };
}
