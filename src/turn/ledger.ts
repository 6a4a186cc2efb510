import type { EventOf, StreamEvent, TurnEnding } from "../port/events.ts";
import { NO_USAGE, type Usage } from "../port/usage.ts";

/** What a turn's events have opened and not yet closed. It holds every runtime to the same event grammar. */
export class TurnLedger {
  started = false;
  usage: Usage = NO_USAGE;
  readonly acceptedSteers = new Set<string>();
  /** Each decision that the stream has shown, and whether it showed it settled. */
  readonly decisions = new Map<string, "pending" | "settled">();
  readonly #openCalls = new Map<string, string>();
  readonly #seenCalls = new Set<string>();
  readonly #notices = new Set<string>();

  get hasOpenCall(): boolean {
    return this.#openCalls.size > 0;
  }

  /** Takes note of an event, and returns the events that stand for it: none for a repeat, two for an end with no start. */
  admit(event: StreamEvent): StreamEvent[] {
    switch (event.type) {
      case "text_delta":
      case "reasoning_delta":
        return event.delta ? [event] : [];
      case "agent_start":
        if (this.started) return [];
        this.started = true;
        break;
      case "usage_update":
        this.usage = event.usage;
        break;
      case "steer_accepted":
        return addNew(this.acceptedSteers, event.steerId) ? [event] : [];
      case "runtime_notice":
        return addNew(this.#notices, JSON.stringify([event.code, event.message, event.args])) ? [event] : [];
      case "tool_call_start":
        if (!addNew(this.#seenCalls, event.toolCallId)) return [];
        this.#openCalls.set(event.toolCallId, event.toolName);
        break;
      case "tool_call_progress":
        return this.#seenCalls.has(event.toolCallId) ? [event] : [];
      case "tool_call_end":
        return this.#admitEnd(event);
      case "tool_approval_request":
      case "user_input_request": {
        const shown = event.status === "pending" ? "pending" : "settled";
        const before = this.decisions.get(event.decisionId);
        if (before === shown || before === "settled") return [];
        this.decisions.set(event.decisionId, shown);
        break;
      }
    }
    return [event];
  }

  /** The ends of the calls that are still open. After a normal end they run on; otherwise they were stopped. */
  closingEvents(ending: TurnEnding): EventOf<"tool_call_end">[] {
    const status = ending === "completed" ? "backgrounded" : "cancelled";
    return [...this.#openCalls].map(([toolCallId, toolName]) => ({
      type: "tool_call_end",
      toolCallId,
      toolName,
      status,
    }));
  }

  #admitEnd(end: EventOf<"tool_call_end">): StreamEvent[] {
    const { toolCallId, toolName } = end;
    if (this.#openCalls.delete(toolCallId)) return [end];
    return addNew(this.#seenCalls, toolCallId)
      ? [{ type: "tool_call_start", toolCallId, toolName, input: {} }, end]
      : [];
  }
}

function addNew(set: Set<string>, value: string): boolean {
  return set.size < set.add(value).size;
}
