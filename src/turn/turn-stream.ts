import { deferred } from "../port/deferred.ts";
import type { Failure } from "../port/errors.ts";
import type { StreamEvent } from "../port/events.ts";
import { EventLimiter } from "./event-limits.ts";
import { TurnLedger } from "./ledger.ts";
import type { OutputLimit } from "./output-limit.ts";
import { TranscriptRecorder } from "./transcript.ts";

/** Each batch costs a commit and a write to every client, so a flood of deltas makes at most one in this time. */
const DELTA_PACE_MS = 5;

export interface TurnStreamOptions {
  /** Takes the events in order, one batch at a time. It must not reject. */
  deliver(events: StreamEvent[]): Promise<void>;
  readonly limit: OutputLimit;
  /** The agent has sent more than a turn may hold. What else it sends is dropped. */
  onFlood?(failure: Failure): void;
  /** What was delivered earlier, for a turn that is taken up again. */
  readonly past?: Iterable<StreamEvent>;
}

/**
 * A turn's one event stream. Events come from the agent's reader, from decisions and from host tools, and queue here in
 * the order of arrival, so the live stream and the transcript agree. Emitting never waits: while the consumer lags,
 * deltas fold into the tail, so the backlog grows with changes of kind and not with tokens.
 */
export class TurnStream {
  readonly ledger = new TurnLedger();
  readonly transcript = new TranscriptRecorder();
  readonly limiter: EventLimiter;
  readonly #deliver: TurnStreamOptions["deliver"];
  #backlog: StreamEvent[] = [];
  #delivery: Promise<void> | undefined;
  /** Set while deltas of this type gather. */
  #pause: { readonly type: StreamEvent["type"]; end(): void } | undefined;
  #finished = false;

  constructor({ deliver, limit, onFlood, past = [] }: TurnStreamOptions) {
    this.#deliver = deliver;
    this.limiter = new EventLimiter(limit, onFlood);
    for (const event of past) {
      this.ledger.admit(event);
      this.transcript.add(event);
    }
  }

  /** After `finish`, the event is dropped. */
  emit(event: StreamEvent): void {
    const limited = this.#finished ? undefined : this.limiter.apply(event);
    if (!limited) return;
    for (const admitted of this.ledger.admit(limited)) {
      this.transcript.add(admitted);
      this.#enqueue(admitted);
    }
  }

  /** Resolves once everything emitted so far has been delivered. */
  async flushed(): Promise<void> {
    this.#pause?.end();
    await this.#delivery;
  }

  /** Takes no more events, and resolves once the accepted ones have been delivered. Safe to repeat. */
  finish(): Promise<void> {
    this.#finished = true;
    return this.flushed();
  }

  #enqueue(event: StreamEvent): void {
    const tail = this.#backlog.at(-1);
    const folded = tail && fold(tail, event);
    if (folded) this.#backlog[this.#backlog.length - 1] = folded;
    else this.#backlog.push(event);
    if (event.type !== this.#pause?.type) this.#pause?.end();
    this.#delivery ??= this.#drain();
  }

  async #drain(): Promise<void> {
    // Lets the reader get through the rest of its chunk, which then goes as one batch.
    await undefined;
    while (this.#backlog.length > 0) {
      const batch = this.#backlog;
      this.#backlog = [];
      await this.#deliver(batch);
      const last = batch.at(-1);
      if (last && "delta" in last) await this.#gather(last.type);
    }
    this.#delivery = undefined;
  }

  /** Lets more deltas of one type fold. Any other event ends the wait, so the first text never waits. */
  async #gather(type: StreamEvent["type"]): Promise<void> {
    if (this.#finished || this.#backlog.some((event) => event.type !== type)) return;
    const { promise, resolve: end } = deferred();
    const timer = setTimeout(end, DELTA_PACE_MS);
    this.#pause = { type, end };
    await promise;
    this.#pause = undefined;
    clearTimeout(timer);
  }
}

/** One event that says the same as these two, if there is one. Pieces are joined; a newer snapshot replaces the older. */
function fold(tail: StreamEvent, next: StreamEvent): StreamEvent | undefined {
  switch (next.type) {
    case "text_delta":
    case "reasoning_delta":
      return tail.type === next.type ? { ...next, delta: tail.delta + next.delta } : undefined;
    case "subagent_delta":
      return tail.type === next.type && tail.parentToolCallId === next.parentToolCallId && tail.kind === next.kind
        ? { ...next, delta: tail.delta + next.delta }
        : undefined;
    case "tool_call_progress":
      return tail.type === next.type && tail.toolCallId === next.toolCallId
        ? { ...next, progress: tail.progress + next.progress }
        : undefined;
    case "usage_update":
    case "plan_update":
      return tail.type === next.type ? next : undefined;
    default:
      return undefined;
  }
}
