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

const Message = z.object({
  role: z.enum(["user", "assistant", "tool", "system"]).catch("system"),
  content: contentOf({ image_url: z.object({ url: z.string() }) }),
  tool_calls: z.array(z.object({ function: z.object({ arguments: z.string() }) })).nullish(),
});
const Body = z.object({
  model: z.string(),
  stream: z.boolean().default(false),
  reasoning_effort: z.string().nullish(),
  messages: z.array(Message),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

/** OpenAI's Chat Completions API. */
export const chat: Dialect = {
  name: "chat",
  path: /\/chat\/completions$/,
  error: openAiError,

  read(json): Conversation {
    const { model, stream, reasoning_effort, messages, tools } = Body.parse(json);
    return {
      model,
      effort: reasoning_effort ?? undefined,
      streamed: stream,
      messages: messages.flatMap(readMessage),
      tools: tools.map((tool) => tool.function.name),
      images: messages.flatMap(({ content }) => content).flatMap((part) => part.image_url?.url ?? []),
    };
  },

  async *stream(answer, deltas): Frames {
    const head = envelope("chat.completion.chunk", answer);
    const chunk = (delta: JsonObject, finish_reason: string | null = null): JsonObject => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason }],
    });
    yield chunk({ role: "assistant" });
    if (answer.reasoning) yield chunk({ reasoning_content: answer.reasoning });
    for await (const content of deltas) yield chunk({ content });
    for (const call of toolCalls(answer)) yield chunk({ tool_calls: [call] });
    yield chunk({}, finishReason(answer));
    yield { ...head, choices: [], usage: usageOf(answer) };
    yield "[DONE]";
  },

  whole(answer, content): JsonObject {
    const message = { role: "assistant", content, reasoning_content: answer.reasoning, tool_calls: toolCalls(answer) };
    const choices = [{ index: 0, message, finish_reason: finishReason(answer) }];
    return { ...envelope("chat.completion", answer), choices, usage: usageOf(answer) };
  },
};

function readMessage({ role, content, tool_calls }: z.infer<typeof Message>): ModelMessage[] {
  const calls = (tool_calls ?? []).map((call): ModelMessage => ({ role: "call", text: call.function.arguments }));
  return [{ role, text: textOf(content) }, ...calls];
}

function envelope(object: string, { model }: Answer): JsonObject {
  return { id: newId("chatcmpl"), object, created: Math.floor(Date.now() / 1000), model };
}

function toolCalls(answer: Answer): JsonObject[] {
  return answer.toolCalls.map(({ id, name, input }, index) => ({
    index,
    id,
    type: "function",
    function: { name, arguments: JSON.stringify(input) },
  }));
}

function finishReason({ stopReason, toolCalls }: Answer): string {
  if (stopReason) return { max_tokens: "length", refusal: "content_filter" }[stopReason];
  return toolCalls.length > 0 ? "tool_calls" : "stop";
}

function usageOf({ usage }: Answer): JsonObject {
  return {
    prompt_tokens: usage.inputTokens,
    prompt_tokens_details: { cached_tokens: usage.cachedInputTokens },
    completion_tokens: usage.outputTokens,
    completion_tokens_details: { reasoning_tokens: usage.reasoningTokens },
    total_tokens: usage.inputTokens + usage.outputTokens,
  };
}
