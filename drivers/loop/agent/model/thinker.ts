import type { LanguageModelV3, LanguageModelV3CallOptions, LanguageModelV3FunctionTool } from "@ai-sdk/provider";
import type { Delta, Prompt, Thinking, Thought } from "../../kernel/index.ts";
import type { Run } from "../run.ts";
import { Answer, stopReasonOf } from "./answer.ts";
import { Conversation } from "./conversation.ts";
import { modelFailed } from "./failures.ts";

/** Sent with every model call. */
export type ModelSettings = Readonly<
  Pick<LanguageModelV3CallOptions, "maxOutputTokens" | "temperature" | "providerOptions">
>;

export interface ModelCall {
  readonly run: Run;
  readonly prompt: Prompt;
  readonly signal: AbortSignal;
  readonly settings: ModelSettings;
}

interface Prepared {
  readonly conversation: Conversation;
  readonly tools?: LanguageModelV3FunctionTool[];
}

const preparedByRun = new WeakMap<Run, Prepared>();

/** One call of an AI SDK model. */
export function askModel(model: LanguageModelV3, { run, prompt, signal, settings }: ModelCall): Thinking {
  const { conversation, tools } = preparedByRun.get(run) ?? prepare(run);
  const { maxOutputTokens, temperature, providerOptions } = settings;
  const options = {
    prompt: conversation.render(prompt),
    tools,
    maxOutputTokens,
    temperature,
    providerOptions,
    abortSignal: signal,
  };
  return (run.streaming ? stream : generate)(model, options, new Answer(conversation), run);
}

async function generate(
  model: LanguageModelV3,
  options: LanguageModelV3CallOptions,
  answer: Answer,
  run: Run,
): Promise<Thought> {
  try {
    const { content, usage, finishReason } = await model.doGenerate(options);
    if (finishReason.unified === "error") throw new Error(`The model stopped with an error (${finishReason.raw}).`);
    for (const part of content) answer.add(part);
    run.stopReason = stopReasonOf(finishReason);
    return answer.toThought(usage);
  } catch (error) {
    throw modelFailed(error);
  }
}

async function* stream(
  model: LanguageModelV3,
  options: LanguageModelV3CallOptions,
  answer: Answer,
  run: Run,
): AsyncGenerator<Delta, Thought> {
  try {
    let thought: Thought | undefined;
    for await (const part of (await model.doStream(options)).stream) {
      answer.add(part);
      if (part.type === "error") throw part.error;
      if (part.type === "text-delta" && part.delta) yield { kind: "text", text: part.delta };
      if (part.type === "reasoning-delta" && part.delta) yield { kind: "reasoning", text: part.delta };
      if (part.type === "finish" && part.finishReason.unified !== "error") {
        run.stopReason = stopReasonOf(part.finishReason);
        thought = answer.toThought(part.usage);
      }
    }
    if (thought) return thought;
    throw new Error("The model's response ended before it was complete.");
  } catch (error) {
    throw modelFailed(error);
  }
}

function prepare(run: Run): Prepared {
  const tools = [...run.tools.values()].map(
    ({ name, description, inputSchema }) => ({ type: "function", name, description, inputSchema }) as const,
  );
  const prepared = { conversation: new Conversation(), tools: tools.length > 0 ? tools : undefined };
  preparedByRun.set(run, prepared);
  return prepared;
}
