import type { StoredEvent } from "../port/events.ts";

export interface Span {
  readonly kind: "text" | "reasoning";
  readonly id: string;
}

export interface SpanChunks<Chunk> {
  start(span: Span): Chunk[];
  delta(span: Span, delta: string): Chunk;
  end(span: Span): Chunk[];
}

const ENDS_WORDS: readonly StoredEvent["type"][] = [
  "text_end",
  "reasoning_end",
  "text_retracted",
  "tool_call_start",
  "steer_accepted",
  "agent_end",
];

/** Both protocols want each run of words opened and closed under an id. */
export class Words<Chunk> {
  readonly #chunks: SpanChunks<Chunk>;
  #open: Span | undefined;

  constructor(chunks: SpanChunks<Chunk>) {
    this.#chunks = chunks;
  }

  translate(event: StoredEvent): Chunk[] {
    const isWords = event.type === "text_delta" || event.type === "reasoning_delta" || event.type === "command_output";
    // Closing at every card leaves nothing open wherever a response may end.
    if (!isWords) return ENDS_WORDS.includes(event.type) || "decisionId" in event ? this.#close() : [];
    const kind = event.type === "reasoning_delta" ? "reasoning" : "text";
    if (this.#open?.kind === kind) return [this.#chunks.delta(this.#open, event.delta)];
    const closing = this.#close();
    this.#open = { kind, id: `${event.turnId}-${event.id}` };
    return [...closing, ...this.#chunks.start(this.#open), this.#chunks.delta(this.#open, event.delta)];
  }

  #close(): Chunk[] {
    const span = this.#open;
    this.#open = undefined;
    return span ? this.#chunks.end(span) : [];
  }
}
