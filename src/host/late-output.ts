import type { TurnChannel } from "../port/context.ts";
import type { EventOf, StreamEvent } from "../port/events.ts";
import type { TurnPlace } from "../store/event-table.ts";
import { EventLimiter } from "../turn/event-limits.ts";
import { DecisionFlow } from "./decision-flow.ts";
import { loadThreadScope } from "./scope.ts";
import { decisionRules, type RunServices } from "./turn-run.ts";

/** What would change a turn's answer or its totals cannot come after its end. */
const NEVER_LATE: ReadonlySet<StreamEvent["type"]> = new Set([
  "text_delta",
  "text_end",
  "reasoning_delta",
  "reasoning_end",
  "text_retracted",
  "usage_update",
] as const);

export interface LateOptions {
  readonly place: TurnPlace;
  /** Resolves once the turn's `agent_end` is stored. */
  readonly ended: Promise<void>;
  /** Cancels the cards. */
  readonly signal: AbortSignal;
}

/** Files what comes after a turn's end under that turn. */
export function lateChannel(services: RunServices, { place, ended, signal }: LateOptions): TurnChannel {
  const { store, events, outputLimit } = services;
  const limiter = new EventLimiter(outputLimit);
  // No turn's end will close a call that starts now, so its start is held back until its own end has come.
  const heldStarts = new Map<string, EventOf<"tool_call_start">>();

  const inGrammar = (event: StreamEvent): StreamEvent[] => {
    if (event.type === "tool_call_start") heldStarts.set(event.toolCallId, event);
    else if (event.type === "tool_call_progress") return heldStarts.has(event.toolCallId) ? [] : [event];
    else if (event.type === "tool_call_end") {
      const start = heldStarts.get(event.toolCallId);
      heldStarts.delete(event.toolCallId);
      return start ? [start, event] : [{ ...event, type: "tool_call_late_result" }];
    } else if (!NEVER_LATE.has(event.type)) return [event];
    return [];
  };

  // One batch at a time: on PostgreSQL, a later commit can overtake an earlier one.
  const backlog: StreamEvent[] = [];
  let stored = ended;
  const emit = (event: StreamEvent): void => {
    const late = [limiter.apply(event) ?? []].flat().flatMap(inGrammar);
    if (backlog.length === 0 && late.length > 0) stored = stored.then(() => events.append(place, backlog.splice(0)));
    backlog.push(...late);
  };

  const decisions = new DecisionFlow(services, {
    emit,
    admits: (request) => limiter.charge(request),
    signal,
    async rules() {
      await ended;
      const [scope, turn] = [await loadThreadScope(store, place.threadId), await store.turns.get(place.turnId)];
      return decisionRules(services, { scope, turn, planMode: scope.thread.settings.planMode ?? false });
    },
  });
  return {
    emit,
    approve: (call, options) => decisions.approve(call, options),
    ask: (card, options) => decisions.ask(card, options),
  };
}
