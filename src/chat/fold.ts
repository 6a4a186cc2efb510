import type { StoredEvent } from "../port/events.ts";
import type { ChatMessage, ChatPart } from "./message.ts";
import { TurnFold } from "./turn-fold.ts";

/** Folds events into chat messages, one for each turn. */
export function foldChat(events: Iterable<StoredEvent>): ChatMessage[] {
  const fold = new ChatFold();
  for (const event of events) fold.add(event);
  return fold.messages();
}

/** Folds a thread's events as they arrive. An event costs the same however many came before it. */
export class ChatFold {
  readonly #turns = new Map<string, TurnFold>();
  #lastEventId = 0;

  /** Resume the stream after this. */
  get lastEventId(): number {
    return this.#lastEventId;
  }

  /** Returns the tool call, question, steer or notice that the event changed. An event that was seen before is ignored. */
  add(event: StoredEvent): ChatPart | undefined {
    if (event.id <= this.#lastEventId) return undefined;
    this.#lastEventId = event.id;
    const turn = this.#turns.get(event.turnId) ?? new TurnFold(event);
    this.#turns.set(event.turnId, turn);
    return turn.add(event);
  }

  /** A message or a part is never changed, and stays the same object until an event replaces it. */
  messages(): ChatMessage[] {
    return [...this.#turns.values()].map((turn) => turn.message());
  }

  message(turnId: string): ChatMessage | undefined {
    return this.#turns.get(turnId)?.message();
  }
}
