import type { DriverEvent } from "agent-drover/driver";
import type { AssistantFrame, StreamFrame } from "../wire.ts";

/** A block of text or reasoning that has been emitted. */
interface Block {
  readonly kind: "text" | "reasoning";
  readonly messageId: string;
  readonly index: number;
  text: string;
  /** Of the `assistant` frame that repeated it whole. Absent while it streams. */
  uuid?: string;
}

/** The main agent's text and reasoning. The CLI streams each block and then repeats it whole, or only sends it whole. */
export class Words {
  readonly #blocks: Block[] = [];
  #messageId = "";
  /** The last block of the text that was ended last. */
  #ended: Block | undefined;

  streamed({ event, abandoned_blocks: abandoned }: StreamFrame): DriverEvent[] {
    switch (event.type) {
      case "message_start":
        this.#messageId = event.message.id;
        return [];
      case "content_block_delta":
        if (event.delta.text) return [this.#extend("text", event.index, event.delta.text)];
        return event.delta.thinking ? [this.#extend("reasoning", event.index, event.delta.thinking)] : [];
      case "message_delta":
        // The CLI has the model go on from where the limit cut it off, so that is still the same message.
        return event.delta.stop_reason === "max_tokens" ? [] : this.#endText();
      case "message_stop":
        if (!abandoned) return [];
        return this.#retract((it) => it.messageId === this.#messageId && it.index >= abandoned.from_block_index);
    }
  }

  whole({ uuid, message, supersedes = [] }: AssistantFrame): DriverEvent[] {
    const events = this.#retract((block) => block.uuid !== undefined && supersedes.includes(block.uuid));
    for (const content of message.content) {
      if (content.type === "text") events.push(...this.#complete("text", content.text, message.id, uuid));
      if (content.type === "thinking")
        events.push(...this.#complete("reasoning", content.thinking, message.id, uuid), { type: "reasoning_end" });
    }
    return events;
  }

  /** The latest block of text. */
  get lastText(): string | undefined {
    return this.#blocks.findLast(({ kind }) => kind === "text")?.text;
  }

  #extend(kind: Block["kind"], index: number, delta: string): DriverEvent {
    const last = this.#blocks.at(-1);
    if (last?.messageId === this.#messageId && last.index === index) last.text += delta;
    else this.#blocks.push({ kind, index, messageId: this.#messageId, text: delta });
    return { type: `${kind}_delta`, delta };
  }

  #complete(kind: Block["kind"], text: string, messageId: string, uuid: string): DriverEvent[] {
    const streamed = this.#blocks.find((it) => !it.uuid && it.kind === kind && it.messageId === messageId);
    const delta = text.slice(streamed?.text.length ?? 0);
    if (streamed) Object.assign(streamed, { uuid, text: streamed.text + delta });
    else this.#blocks.push({ kind, index: -1, messageId, text, uuid });
    const events: DriverEvent[] = delta ? [{ type: `${kind}_delta`, delta }] : [];
    return kind === "text" && messageId !== this.#messageId ? [...events, ...this.#endText()] : events;
  }

  #endText(): DriverEvent[] {
    const ended = this.#ended;
    this.#ended = this.#blocks.findLast(({ kind }) => kind === "text");
    return this.#ended === ended ? [] : [{ type: "text_end" }];
  }

  /** Takes back the first block that matches and all after it, then says again those that still stand. */
  #retract(isDropped: (block: Block) => boolean): DriverEvent[] {
    const first = this.#blocks.findIndex(isDropped);
    if (first < 0) return [];
    const dropped = this.#blocks.splice(first);
    const join = (kind: Block["kind"]): string => dropped.map((it) => (it.kind === kind ? it.text : "")).join("");
    const kept = dropped.filter((block) => !isDropped(block));
    this.#blocks.push(...kept);
    return [
      { type: "text_retracted", text: join("text"), reasoning: join("reasoning") || undefined },
      ...kept.map(({ kind, text }): DriverEvent => ({ type: `${kind}_delta`, delta: text })),
    ];
  }
}
