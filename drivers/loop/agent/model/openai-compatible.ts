import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3Message } from "@ai-sdk/provider";
import { DroverError } from "agent-drover/driver";
import { type Endpoint, endpointFetch } from "./endpoint.ts";

export interface OpenAiCompatibleOptions extends Endpoint {
  readonly model: string;
  /** The most that a call may ask for, and what it asks for if it does not say. */
  readonly maxOutputTokens?: number;
}

const NAME = "openai-compatible";

/** A model behind a Chat Completions endpoint. The provider's package is loaded by the first call. */
export function openAiCompatible(options: OpenAiCompatibleOptions): LanguageModelV3 {
  const { baseUrl, apiKey, model, maxOutputTokens: ceiling } = options;
  let loading: Promise<LanguageModelV3> | undefined;
  const load = (): Promise<LanguageModelV3> => {
    loading ??= import("@ai-sdk/openai-compatible").then(({ createOpenAICompatible }) =>
      createOpenAICompatible({
        name: NAME,
        baseURL: baseUrl,
        apiKey,
        includeUsage: true,
        fetch: endpointFetch(options),
        transformRequestBody: new URL(baseUrl).hostname === "api.openai.com" ? renameTokenLimit : undefined,
      }).chatModel(model),
    );
    return loading;
  };
  const prepare = ({ maxOutputTokens = ceiling, ...call }: LanguageModelV3CallOptions): LanguageModelV3CallOptions => {
    if (!ceiling || !maxOutputTokens || maxOutputTokens <= ceiling)
      return { ...call, maxOutputTokens, prompt: call.prompt.map(returnSignatures) };
    throw new DroverError(
      "too_large",
      `The call asks for ${maxOutputTokens} tokens, and maxOutputTokens is ${ceiling}.`,
    );
  };
  return {
    specificationVersion: "v3",
    provider: NAME,
    modelId: model,
    supportedUrls: {},
    doGenerate: async (call) => (await load()).doGenerate(prepare(call)),
    doStream: async (call) => (await load()).doStream(prepare(call)),
  };
}

/** OpenAI's reasoning models refuse `max_tokens`, which is the only name that many other servers know. */
function renameTokenLimit({ max_tokens, ...body }: Record<string, unknown>): Record<string, unknown> {
  return { ...body, max_completion_tokens: max_tokens };
}

/** Gemini refuses a call that comes back without its signature. The provider 2.0 files it under one name and seeks another. */
function returnSignatures(message: LanguageModelV3Message): LanguageModelV3Message {
  if (message.role !== "assistant") return message;
  const content = message.content.map((part) => {
    const google = part.providerOptions?.[NAME] ?? part.providerOptions?.openaiCompatible;
    return google?.thoughtSignature ? { ...part, providerOptions: { google } } : part;
  });
  return { ...message, content };
}
