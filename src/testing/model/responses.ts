import { z } from "zod";
import type { JsonObject } from "../../port/json.ts";
import {
  type Answer,
  type Conversation,
  contentOf,
  type Dialect,
  type Frames,
  newId,
  openAiError,
  textOf,
} from "./dialect.ts";
import type { ModelMessage } from "./types.ts";

const Content = contentOf({ image_url: z.string() });
const Tools = z.array(z.object({ type: z.string(), name: z.string().optional() })).catch([]);
const Item = z.object({
  type: z.string().default("message"),
  role: z.string().optional(),
  content: Content,
  output: Content,
  arguments: z.unknown().optional(),
  input: z.unknown().optional(),
  tools: Tools.default([]),
});
const Body = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  instructions: z.string().nullish(),
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  input: z.preprocess(
    (input) => (typeof input === "string" ? [{ role: "user", content: input }] : input),
    z.array(Item),
  ),
  tools: Tools.default([]),
});

/** OpenAI's Responses API. */
export const responses: Dialect = {
  name: "responses",
  path: /\/responses$/,
  error: openAiError,

  read(json): Conversation {
    const { model, stream, instructions, reasoning, input, tools } = Body.parse(json);
    const system: ModelMessage[] = instructions ? [{ role: "system", text: instructions }] : [];
    return {
      model,
      effort: reasoning?.effort ?? undefined,
      streamed: stream,
      messages: [...system, ...input.flatMap(readItem)],
      tools: [...tools, ...input.flatMap((item) => item.tools)].map(({ name, type }) => name ?? type),
      images: input.flatMap(({ content, output }) => [...content, ...output]).flatMap((part) => part.image_url ?? []),
    };
  },

  async *stream(answer, deltas): Frames {
    const id = newId("resp");
    const output: JsonObject[] = [];
    let sequence = 0;
    const event = (type: string, fields: JsonObject): JsonObject => ({
      type: `response.${type}`,
      sequence_number: sequence++,
      output_index: output.length,
      ...fields,
    });
    const finish = (item: JsonObject): JsonObject => {
      const done = event("output_item.done", { item });
      output.push(item);
      return done;
    };

    yield event("created", { response: { ...response(id, answer, []), status: "in_progress", usage: null } });
    if (answer.reasoning) {
      const item = reasoningItem(answer.reasoning);
      const place = { item_id: item.id, summary_index: 0 };
      yield event("output_item.added", { item: { ...item, summary: [] } });
      yield event("reasoning_summary_part.added", { ...place, part: { type: "summary_text", text: "" } });
      yield event("reasoning_summary_text.delta", { ...place, delta: answer.reasoning });
      yield event("reasoning_summary_text.done", { ...place, text: answer.reasoning });
      yield finish(item);
    }
    if (answer.hasText) {
      const place = { item_id: newId("msg"), content_index: 0, logprobs: [] };
      let text = "";
      yield event("output_item.added", {
        item: { ...messageItem(place.item_id, ""), status: "in_progress", content: [] },
      });
      for await (const delta of deltas) {
        text += delta;
        yield event("output_text.delta", { ...place, delta });
      }
      yield event("output_text.done", { ...place, text });
      yield finish(messageItem(place.item_id, text));
    }
    for (const item of [...(answer.items ?? []), ...answer.toolCalls.map(callItem)]) {
      const isFunction = item.type === "function_call";
      yield event("output_item.added", { item: isFunction ? { ...item, arguments: "" } : item });
      if (isFunction) yield event("function_call_arguments.delta", { item_id: item.id, delta: item.arguments });
      yield finish(item);
    }
    yield event(answer.stopReason ? "incomplete" : "completed", { response: response(id, answer, output) });
  },

  whole: (answer, text) =>
    response(newId("resp"), answer, [
      ...(answer.reasoning ? [reasoningItem(answer.reasoning)] : []),
      ...(answer.hasText ? [messageItem(newId("msg"), text)] : []),
      ...(answer.items ?? []),
      ...answer.toolCalls.map(callItem),
    ]),
};

function readItem(item: z.infer<typeof Item>): ModelMessage[] {
  if (item.type.endsWith("_output")) return [{ role: "tool", text: textOf(item.output) }];
  if (item.type.endsWith("_call")) return [{ role: "call", text: String(item.arguments ?? item.input ?? "") }];
  if (item.type !== "message") return [];
  return [
    { role: item.role === "user" || item.role === "assistant" ? item.role : "system", text: textOf(item.content) },
  ];
}

function response(id: string, { model, usage, stopReason }: Answer, output: JsonObject[]): JsonObject {
  const reason = stopReason === "refusal" ? "content_filter" : "max_output_tokens";
  return {
    id,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    model,
    status: stopReason ? "incomplete" : "completed",
    incomplete_details: stopReason && { reason },
    output,
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cachedInputTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
  };
}

function reasoningItem(text: string): JsonObject {
  return {
    type: "reasoning",
    id: newId("rs"),
    summary: [{ type: "summary_text", text }],
    encrypted_content: "scripted",
  };
}

function messageItem(id: string, text: string): JsonObject {
  const content = [{ type: "output_text", text, annotations: [] }];
  return { type: "message", id, role: "assistant", status: "completed", content };
}

function callItem({ id, name, namespace, input, freeform }: Answer["toolCalls"][number]): JsonObject {
  const call = { id: newId("fc"), call_id: id, name, namespace, status: "completed" };
  return freeform
    ? { type: "custom_tool_call", ...call, input }
    : { type: "function_call", ...call, arguments: JSON.stringify(input) };
}
