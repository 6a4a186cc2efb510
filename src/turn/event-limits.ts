import type { StreamEvent } from "../port/events.ts";
import { countableUsage } from "../port/usage.ts";
import { limitText, limitValue, type OutputLimit } from "./output-limit.ts";

/** For what is not output, such as a call's input or a runtime's own event: generous, but not without end. */
const PAYLOAD_LIMIT: OutputLimit = { maxBytes: 1024 * 1024, maxLines: Number.POSITIVE_INFINITY };
const MAX_PROGRESS_CHARACTERS = 1024 * 1024;
const PROGRESS_CUT = "\n[... cut: further output is not streamed ...]\n";

/** Bounds what one turn's events carry. An approval is never cut: a person must see all that they allow. */
export class EventLimiter {
  readonly #limit: OutputLimit;
  readonly #progress = new Map<string, number>();

  constructor(limit: OutputLimit) {
    this.#limit = limit;
  }

  /** Returns nothing for progress past a call's allowance. */
  apply(event: StreamEvent): StreamEvent | undefined {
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
        const room = MAX_PROGRESS_CHARACTERS - sent;
        if (room < 0) return undefined;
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
