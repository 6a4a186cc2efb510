import type {
  LanguageModelV3Content,
  LanguageModelV3FinishReason,
  LanguageModelV3ReasoningPart,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from "@ai-sdk/provider";
import type { Usage } from "agent-drover/driver";
import type { Thought, ToolCall } from "../../kernel/index.ts";
import type { CompletedRun } from "../result.ts";
import type { Conversation, Native } from "./conversation.ts";

/** Gathers the parts of a model's response, streamed or whole, into a thought. */
export class Answer {
  #text = "";
  #textOptions: Native["textOptions"];
  readonly #calls: ToolCall[] = [];
  readonly #reasoning = new Map<string | number, LanguageModelV3ReasoningPart>();
  readonly #conversation: Conversation;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  add(part: LanguageModelV3Content | LanguageModelV3StreamPart): void {
    if (part.type === "text") this.#say(part.text, part.providerMetadata);
    else if (part.type === "text-delta") this.#say(part.delta, part.providerMetadata);
    else if (part.type === "text-start" || part.type === "text-end") this.#say("", part.providerMetadata);
    else if (part.type === "reasoning") this.#reason(this.#reasoning.size, part.text, part.providerMetadata);
    else if (part.type === "reasoning-delta") this.#reason(part.id, part.delta, part.providerMetadata);
    else if (part.type === "reasoning-start" || part.type === "reasoning-end")
      this.#reason(part.id, "", part.providerMetadata);
    else if (part.type === "tool-call" && !part.providerExecuted) {
      const id = this.#conversation.claimCallId(part.toolCallId);
      const native = part.providerMetadata && { native: part.providerMetadata };
      this.#calls.push({ id, name: part.toolName, input: parseArguments(part.input), ...native });
    }
  }

  toThought(usage: LanguageModelV3Usage): Thought {
    const [reasoning, textOptions] = [[...this.#reasoning.values()], this.#textOptions];
    const native: Native | undefined = reasoning.length > 0 || textOptions ? { reasoning, textOptions } : undefined;
    return { text: this.#text, calls: this.#calls, usage: usageOf(usage), native };
  }

  #say(text: string, metadata: Native["textOptions"]): void {
    this.#text += text;
    this.#textOptions = metadata ?? this.#textOptions;
  }

  #reason(id: string | number, text: string, metadata: LanguageModelV3ReasoningPart["providerOptions"]): void {
    const before = this.#reasoning.get(id);
    const providerOptions = metadata ?? before?.providerOptions;
    this.#reasoning.set(id, { type: "reasoning", text: (before?.text ?? "") + text, providerOptions });
  }
}

export function stopReasonOf({ unified }: LanguageModelV3FinishReason): CompletedRun["stopReason"] {
  if (unified === "length") return "max_tokens";
  return unified === "content-filter" ? "refusal" : "end_turn";
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage {
  return {
    inputTokens: inputTokens.total ?? 0,
    outputTokens: outputTokens.total ?? 0,
    cachedInputTokens: inputTokens.cacheRead,
    cacheWriteTokens: inputTokens.cacheWrite,
    reasoningTokens: outputTokens.reasoning,
  };
}

/** Text that is not JSON stays text, and so fails the tool's schema, which tells the model. */
function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json.trim() || "{}");
  } catch {
    return json;
  }
}
