import type {
  LanguageModelV3Message,
  LanguageModelV3ReasoningPart,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from "@ai-sdk/provider";
import type { AssistantMessage, Message, Prompt, ToolMessage, UserMessage } from "../../kernel/index.ts";

/** What providers need back of an answer: its signed reasoning, and the id or signature of its text. */
export interface Native {
  readonly reasoning?: readonly LanguageModelV3ReasoningPart[];
  readonly textOptions?: SharedV3ProviderOptions;
}

/** A run's messages in the AI SDK's form. Each is converted once, however long the run. */
export class Conversation {
  #seen: Message[] = [];
  #converted: LanguageModelV3Message[] = [];
  readonly #callIds = new Set<string>();

  render({ context, bounds, memories, reflection, messages }: Prompt): LanguageModelV3Message[] {
    if (!this.#isPrefixOf(messages)) [this.#seen, this.#converted] = [[], []];
    for (const message of messages.slice(this.#seen.length)) this.#add(message);

    const notes = memories.length > 0 && `What you remember:\n${memories.join("\n")}`;
    const system = [...context, bounds, reflection, notes].filter(Boolean).join("\n\n");
    const head: LanguageModelV3Message[] = system ? [{ role: "system", content: system }] : [];
    return head.concat(this.#converted);
  }

  /** Some endpoints number their calls afresh in each response, and a decision must name exactly one. */
  claimCallId(proposed: string): string {
    let id = proposed;
    for (let suffix = this.#callIds.size; !id || this.#callIds.has(id); suffix += 1) id = `${proposed}_${suffix}`;
    this.#callIds.add(id);
    return id;
  }

  #isPrefixOf(messages: readonly Message[]): boolean {
    const seen = this.#seen;
    for (let index = 0; index < seen.length; index += 1) if (seen[index] !== messages[index]) return false;
    return true;
  }

  #add(message: Message): void {
    this.#seen.push(message);
    if (message.role === "user") this.#converted.push(fromUser(message));
    else if (message.role === "tool") this.#addResult(message);
    else if (message.text || message.calls.length > 0) {
      // An empty answer is left out, since endpoints refuse to be sent one.
      for (const { id } of message.calls) this.#callIds.add(id);
      this.#converted.push(fromAssistant(message));
    }
  }

  /** The results of one round travel in one message. */
  #addResult({ callId, name, status, text }: ToolMessage): void {
    const output = { type: status === "ok" ? "text" : "error-text", value: text } as const;
    const part: LanguageModelV3ToolResultPart = { type: "tool-result", toolCallId: callId, toolName: name, output };
    const last = this.#converted.at(-1);
    if (last?.role === "tool") this.#converted.splice(-1, 1, { role: "tool", content: [...last.content, part] });
    else this.#converted.push({ role: "tool", content: [part] });
  }
}

function fromUser({ text, images = [] }: UserMessage): LanguageModelV3Message {
  const files = images.map(({ mimeType, base64 }) => ({ type: "file", mediaType: mimeType, data: base64 }) as const);
  return { role: "user", content: [{ type: "text", text }, ...files] };
}

function fromAssistant({ text, calls, native }: AssistantMessage): LanguageModelV3Message {
  const { reasoning = [], textOptions }: Native = native ?? {};
  return {
    role: "assistant",
    content: [
      ...reasoning,
      ...(text ? [{ type: "text", text, providerOptions: textOptions } as const] : []),
      ...calls.map(({ id, name, input, native: metadata }) => ({
        type: "tool-call" as const,
        toolCallId: id,
        toolName: name,
        // The model may have written anything, and providers take only an object.
        input: typeof input === "object" && input !== null && !Array.isArray(input) ? input : {},
        providerOptions: metadata as SharedV3ProviderOptions | undefined,
      })),
    ],
  };
}
