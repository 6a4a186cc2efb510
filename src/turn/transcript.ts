import type { EventOf, StreamEvent } from "../port/events.ts";
import type { Message, MessagePart, ToolCallPart } from "../port/messages.ts";

type WordsType = "text" | "reasoning";
export type WordsPart = Extract<MessagePart, { text: string }>;

/** Folds a whole turn's events into its messages. */
export function transcriptOf(events: Iterable<StreamEvent>): Message[] {
  const recorder = new TranscriptRecorder();
  for (const event of events) recorder.add(event);
  return recorder.messages();
}

/** The text of the last assistant message that has any. */
export function finalText(messages: readonly Message[]): string {
  const spoken = (message: Message): string =>
    message.role === "assistant" ? message.content.map((part) => (part.type === "text" ? part.text : "")).join("") : "";
  const last = messages.findLast(spoken);
  return last ? spoken(last) : "";
}

interface Entry {
  readonly message: Message;
  /** Results stand right behind the message that made their calls, however late they come. */
  readonly results: Map<string, Message>;
}

/** Folds events into messages as they arrive. How text was split into deltas makes no difference. */
export class TranscriptRecorder {
  readonly #entries: Entry[] = [];
  readonly #calls = new Map<string, { readonly part: ToolCallPart; readonly entry: Entry }>();
  /** The assistant message that is still being written. */
  #open: Entry | undefined;
  /** Words that were ended. A call may still join their message, but no more words join them. */
  #sealed: MessagePart | undefined;
  readonly #onWords: ((part: WordsPart) => void) | undefined;

  /** `onWords` gets each part of the assistant's words as it begins. Its `text` then changes in place. */
  constructor(onWords?: (part: WordsPart) => void) {
    this.#onWords = onWords;
  }

  add(event: StreamEvent): void {
    switch (event.type) {
      case "agent_start":
        if (event.prompt) this.#addUser({ text: event.prompt, actor: event.actor });
        break;
      case "steer_accepted":
        this.#addUser(event);
        break;
      case "text_delta":
        this.#addWords("text", event.delta);
        break;
      case "reasoning_delta":
        this.#addWords("reasoning", event.delta);
        break;
      case "text_end":
      case "reasoning_end":
        if (event.type === `${this.#lastPart()?.type}_end`) this.#sealed = this.#lastPart();
        break;
      case "text_retracted":
        this.#retract("text", event.text.length);
        this.#retract("reasoning", event.reasoning?.length ?? 0);
        break;
      case "command_output":
        this.#addCommandOutput(event);
        break;
      case "tool_call_start":
        this.#addCall(event);
        break;
      case "tool_call_end":
      case "tool_call_late_result":
        this.#addResult(event);
        break;
      case "tool_approval_request":
      case "user_input_request":
        this.#addDecision(event);
        break;
    }
  }

  messages(): Message[] {
    return this.#entries
      .flatMap(({ message, results }) => [message, ...results.values()])
      .filter(({ content }) => content.length > 0);
  }

  #addUser({ text, actor, steerId }: { text: string; actor?: string; steerId?: string }): void {
    this.#begin({ role: "user", content: [{ type: "text", text }], actor, steerId });
    this.#open = undefined;
  }

  #addWords(type: WordsType, text: string): void {
    if (!text) return;
    const last = this.#lastPart();
    if (last?.type === type && last !== this.#sealed) last.text += text;
    else {
      // A message runs reasoning, text, calls; going back in that order begins the next one.
      if (last && last.type !== "reasoning") this.#open = undefined;
      this.#append({ type, text });
    }
  }

  #addCommandOutput({ command, delta }: EventOf<"command_output">): void {
    const last = this.#lastPart();
    if (last?.type === "command-output" && last.command === command) last.text += delta;
    else {
      this.#open = undefined;
      this.#append({ type: "command-output", command, text: delta });
    }
  }

  #addCall({ toolCallId, toolName, input, parentToolCallId }: EventOf<"tool_call_start">): void {
    if (this.#calls.has(toolCallId)) return;
    const part: ToolCallPart = { type: "tool-call", toolCallId, toolName, input, parentToolCallId };
    // A sub-agent works beside its parent, so its calls must not split the message that the parent is writing.
    const parent = parentToolCallId === undefined ? undefined : this.#calls.get(parentToolCallId)?.entry;
    parent?.message.content.push(part);
    this.#calls.set(toolCallId, { part, entry: parent ?? this.#append(part) });
  }

  #addResult(event: EventOf<"tool_call_end" | "tool_call_late_result">): void {
    const { toolCallId, toolName, status } = event;
    const entry = this.#calls.get(toolCallId)?.entry;
    if (!entry) return;
    const isError = status !== "completed" && status !== "backgrounded";
    const result = event.result ?? event.error;
    entry.results.set(toolCallId, {
      role: "tool",
      content: [{ type: "tool-result", toolCallId, toolName, status, result, isError }],
    });
    if (entry === this.#open) this.#open = undefined;
  }

  #addDecision(event: EventOf<"tool_approval_request" | "user_input_request">): void {
    const { type, decisionId, status, decidedBy, reason } = event;
    const toolCallId = event.toolCallId ?? decisionId;
    const call =
      type === "tool_approval_request"
        ? { toolName: event.toolName, input: event.input }
        : { toolName: "ask_user", input: { message: event.message, questions: event.questions } };
    this.#addCall({ type: "tool_call_start", toolCallId, ...call });
    const part = this.#calls.get(toolCallId)?.part;
    const choice = type === "tool_approval_request" ? { optionId: event.optionId } : { answers: event.answers };
    if (part) part.decision = { decisionId, status, decidedBy, reason, ...choice };
  }

  #retract(type: WordsType, length: number): void {
    let left = length;
    for (let index = this.#entries.length - 1; index >= 0 && left > 0; index -= 1) {
      const message = this.#entries[index]?.message;
      if (message?.role !== "assistant") continue;
      for (const part of message.content.toReversed()) {
        if (part.type !== type) continue;
        const removed = Math.min(left, part.text.length);
        part.text = part.text.slice(0, part.text.length - removed);
        left -= removed;
      }
      message.content = message.content.filter((part) => part.type !== type || part.text);
    }
  }

  #lastPart(): MessagePart | undefined {
    return this.#open?.message.content.at(-1);
  }

  #append(part: MessagePart): Entry {
    this.#open ??= this.#begin({ role: "assistant", content: [] });
    this.#open.message.content.push(part);
    if ("text" in part) this.#onWords?.(part);
    return this.#open;
  }

  #begin(message: Message): Entry {
    const entry = { message, results: new Map() };
    this.#entries.push(entry);
    return entry;
  }
}
