import { z } from "zod";
import type { JsonObject } from "../../port/json.ts";
import { type Answer, type Conversation, type Dialect, type Frames, textOf } from "./dialect.ts";
import type { ModelMessage } from "./types.ts";

const PATH = /\/models\/(?<model>[^/:]+):(?<method>streamGenerateContent|generateContent)$/;
const STATUS_NAMES: Record<number, string> = {
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
};

const Part = z
  .object({
    text: z.string(),
    inlineData: z.object({ mimeType: z.string(), data: z.string() }),
    functionCall: z.object({ args: z.unknown().optional() }),
    functionResponse: z.object({ response: z.record(z.string(), z.unknown()) }),
  })
  .partial();
const Content = z.object({ role: z.string().optional(), parts: z.array(Part).default([]) });
const Body = z.object({
  contents: z.array(Content),
  systemInstruction: Content.optional(),
  generationConfig: z
    .object({ thinkingConfig: z.object({ thinkingLevel: z.string() }).partial() })
    .partial()
    .optional(),
  tools: z.array(z.object({ functionDeclarations: z.array(z.object({ name: z.string() })).default([]) })).default([]),
});

/** Google's Gemini API. */
export const gemini: Dialect = {
  name: "gemini",
  path: PATH,
  error: (code, message) => ({ error: { code, message, status: STATUS_NAMES[code] ?? "INVALID_ARGUMENT" } }),

  read(json, path): Conversation {
    const { contents, systemInstruction, generationConfig, tools } = Body.parse(json);
    const { model = "", method } = PATH.exec(path)?.groups ?? {};
    const images = contents.flatMap(({ parts }) => parts).flatMap((part) => part.inlineData ?? []);
    return {
      model,
      effort: generationConfig?.thinkingConfig?.thinkingLevel,
      streamed: method === "streamGenerateContent",
      messages: [{ role: "system", text: textOf(systemInstruction?.parts ?? []) }, ...contents.flatMap(readContent)],
      tools: tools.flatMap((tool) => tool.functionDeclarations).map(({ name }) => name),
      images: images.map(({ mimeType, data }) => `data:${mimeType};base64,${data}`),
    };
  },

  async *stream(answer, deltas): Frames {
    if (answer.reasoning) yield { candidates: [candidate(thoughts(answer))] };
    for await (const text of deltas) yield { candidates: [candidate([{ text }])] };
    yield last(answer, []);
  },

  whole: (answer, text) => last(answer, [...thoughts(answer), ...(answer.hasText ? [{ text }] : [])]),
};

function readContent({ role, parts }: z.infer<typeof Content>): ModelMessage[] {
  return parts.flatMap(({ text, functionCall, functionResponse }): ModelMessage[] => {
    if (functionCall) return [{ role: "call", text: JSON.stringify(functionCall.args ?? {}) }];
    if (functionResponse)
      return [{ role: "tool", text: Object.values(functionResponse.response).map(asText).join("\n") }];
    return text === undefined ? [] : [{ role: role === "model" ? "assistant" : "user", text }];
  });
}

function asText(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

function thoughts({ reasoning }: Answer): JsonObject[] {
  return reasoning ? [{ text: reasoning, thought: true }] : [];
}

function candidate(parts: JsonObject[]): JsonObject {
  return { index: 0, content: { role: "model", parts } };
}

function last({ model, toolCalls, stopReason, usage }: Answer, parts: JsonObject[]): JsonObject {
  const calls = toolCalls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } }));
  const finishReason = stopReason ? { max_tokens: "MAX_TOKENS", refusal: "SAFETY" }[stopReason] : "STOP";
  return {
    modelVersion: model,
    candidates: [{ ...candidate([...parts, ...calls]), finishReason }],
    usageMetadata: {
      promptTokenCount: usage.inputTokens,
      cachedContentTokenCount: usage.cachedInputTokens,
      candidatesTokenCount: usage.outputTokens - usage.reasoningTokens,
      thoughtsTokenCount: usage.reasoningTokens,
      totalTokenCount: usage.inputTokens + usage.outputTokens,
    },
  };
}
