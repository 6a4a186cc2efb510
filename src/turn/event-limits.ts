import { Failure } from "../port/errors.ts";
import type { StreamEvent } from "../port/events.ts";
import { countableUsage } from "../port/usage.ts";
import { limitText, limitValue, type OutputLimit } from "./output-limit.ts";

/** For what is not output, such as a call's input or a runtime's own event: generous, but not without end. */
const PAYLOAD_LIMIT: OutputLimit = { maxBytes: 1024 * 1024, maxLines: Number.POSITIVE_INFINITY };
const MAX_PROGRESS_CHARACTERS = 1024 * 1024;
/** For all of a turn's calls together. Progress is only a preview, so it is cut and fails nothing. */
const MAX_TURN_PROGRESS_CHARACTERS = 16 * MAX_PROGRESS_CHARACTERS;
/** A turn is held in memory, and read back whole. */
const MAX_TURN_CHARACTERS = 64 * 1024 * 1024;
/** What an event costs besides its text. */
const EVENT_CHARACTERS = 128;
/** The host's own are bounded elsewhere, and the grammar needs them. A card is charged before it is stored. */
const UNCHARGED: ReadonlySet<StreamEvent["type"]> = new Set([
  "agent_start",
  "steer_accepted",
  "tool_approval_request",
  "user_input_request",
] as const);
const PROGRESS_CUT = "\n[... cut: further output is not streamed ...]\n";

/** Bounds what one turn's events carry. An approval is never cut: a person must see all that they allow. */
export class EventLimiter {
  readonly #limit: OutputLimit;
  readonly #progress = new Map<string, number>();
  readonly #onFlood: ((failure: Failure) => void) | undefined;
  #progressLeft = MAX_TURN_PROGRESS_CHARACTERS;
  #left = MAX_TURN_CHARACTERS;

  /** `onFlood` is called once, when the turn's allowance is used up. */
  constructor(limit: OutputLimit, onFlood?: (failure: Failure) => void) {
    this.#limit = limit;
    this.#onFlood = onFlood;
  }

  /** Returns nothing for what is past the turn's allowance, or a call's. */
  apply(event: StreamEvent): StreamEvent | undefined {
    if (UNCHARGED.has(event.type)) return event;
    const cut = this.#left < 0 ? undefined : this.#cut(event);
    return cut && (cut.type === "tool_call_progress" || this.charge(cut)) ? cut : undefined;
  }

  /** Takes something that is to be stored out of the turn's allowance, and says whether it fits. */
  charge(value: object): boolean {
    if (this.#left < 0) return false;
    this.#left -= EVENT_CHARACTERS + ("delta" in value ? String(value.delta) : JSON.stringify(value)).length;
    if (this.#left >= 0) return true;
    const message = `The agent sent more than ${MAX_TURN_CHARACTERS} characters in one turn. Split the work into several.`;
    this.#onFlood?.(new Failure("frame_too_large", message));
    return false;
  }

  #cut(event: StreamEvent): StreamEvent | undefined {
    switch (event.type) {
      case "tool_call_start":
        return { ...event, input: limitValue(event.input, PAYLOAD_LIMIT) };
      case "usage_update":
        return { ...event, usage: countableUsage(event.usage) };
      case "runtime_event":
        return { ...event, data: limitValue(event.data, PAYLOAD_LIMIT) };
      case "tool_call_end":
      case "tool_call_late_result": {
        const error = event.error && limitText(event.error, this.#limit);
        return { ...event, result: limitValue(event.result, this.#limit), error };
      }
      case "tool_call_progress": {
        const sent = this.#progress.get(event.toolCallId) ?? 0;
        const room = Math.min(MAX_PROGRESS_CHARACTERS - sent, this.#progressLeft);
        if (room < 0) return undefined;
        this.#progressLeft -= Math.min(event.progress.length, room) + EVENT_CHARACTERS;
        this.#progress.set(event.toolCallId, sent + event.progress.length);
        return event.progress.length <= room
          ? event
          : { ...event, progress: event.progress.slice(0, room) + PROGRESS_CUT };
      }
      default:
        return event;
    }
  }
}
