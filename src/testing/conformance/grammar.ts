import assert from "node:assert/strict";
import { StoredEvent } from "../../port/events.ts";
import type { TurnRecord } from "../../resources/turn.ts";

/** Checks what holds for every turn of every runtime, given all its events up to its end, and its stored record. */
export function checkGrammar(events: readonly StoredEvent[], record: TurnRecord): void {
  for (const [index, event] of events.entries()) {
    assert.ok(StoredEvent.safeParse(event).success, `An event does not fit the schema: ${JSON.stringify(event)}`);
    assert.ok(event.id > (events[index - 1]?.id ?? -1), "Event ids must rise");
    assert.equal(event.type === "agent_start", index === 0, "agent_start must come first, and only there");
    assert.equal(event.type === "agent_end", index === events.length - 1, "agent_end must come last, and only there");
  }
  const end = events.at(-1);
  assert.ok(end?.type === "agent_end", "The turn has no events");
  assert.deepEqual([record.status, record.usage.inputTokens], [end.status, end.usage.inputTokens]);
  assert.equal(end.error !== undefined || end.status !== "failed", true, "A failed turn must say why");
  checkPairs(events);
  assert.equal(liveText(events), storedText(record), "The streamed text must equal the stored text");
}

/** What a client that follows the stream has on its screen. */
export function liveText(events: readonly StoredEvent[]): string {
  let text = "";
  for (const event of events) {
    if (event.type === "text_delta") text += event.delta;
    if (event.type !== "text_retracted") continue;
    assert.ok(text.endsWith(event.text), "Only the end of the text can be retracted");
    text = text.slice(0, text.length - event.text.length);
  }
  return text;
}

function storedText({ messages }: TurnRecord): string {
  const parts = messages.flatMap(({ role, content }) => (role === "assistant" ? content : []));
  return parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** Whatever opens, closes exactly once. */
function checkPairs(events: readonly StoredEvent[]): void {
  const states = new Map<string, "open" | "closed">();
  const move = (what: string, from: ("new" | "open")[], to: "open" | "closed"): void => {
    const state = states.get(what) ?? "new";
    assert.ok(state !== "closed" && from.includes(state), `An event is out of place for ${what}, which is ${state}`);
    states.set(what, to);
  };
  for (const event of events) {
    if (event.type === "tool_call_start") move(`call ${event.toolCallId}`, ["new"], "open");
    else if (event.type === "tool_call_progress") move(`call ${event.toolCallId}`, ["open"], "open");
    else if (event.type === "tool_call_end") move(`call ${event.toolCallId}`, ["open"], "closed");
    else if ("steerId" in event) move(`steer ${event.steerId}`, ["new"], "closed");
    else if (!("decisionId" in event)) continue;
    else if (event.status === "pending") move(`decision ${event.decisionId}`, ["new"], "open");
    else move(`decision ${event.decisionId}`, ["new", "open"], "closed");
  }
  const open = [...states].filter(([, state]) => state === "open").map(([what]) => what);
  assert.deepEqual(open, [], "Every tool call and decision must end within its turn");
}
