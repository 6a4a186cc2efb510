import fc from "fast-check";
import { expect, test } from "vitest";
import { geminiHooks } from "../../../drivers/acp/presets/gemini/hooks.ts";
import { viewGeminiTool } from "../../../drivers/acp/presets/gemini/tools.ts";
import { openCodeHooks } from "../../../drivers/acp/presets/opencode/hooks.ts";
import { viewOpenCodeTool } from "../../../drivers/acp/presets/opencode/tools.ts";
import { AcpSession } from "../../../drivers/acp/session.ts";
import { core } from "../../../drivers/grok/extension.ts";
import { StreamEvent } from "../../../src/port/events.ts";
import { silentLogger } from "../../../src/port/log.ts";
import { notification } from "./messages.ts";

const EXTENSIONS = {
  "a plain agent": {},
  Grok: core.extension,
  OpenCode: { attach: openCodeHooks, viewTool: viewOpenCodeTool },
  "Gemini CLI": { attach: geminiHooks, viewTool: viewGeminiTool },
};

/** What rules, cards and clients take for granted of a canonical tool's input. */
const REQUIRED = new Map(
  Object.entries({
    exec: ["command"],
    read: ["path"],
    write: ["path", "content"],
    edit: ["path", "oldText", "newText"],
  }),
);

test.each(Object.entries(EXTENSIONS))("whatever %s sends, its events are well formed", async (_name, extension) => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(notification, { maxLength: 30, size: "max" }), async (messages) => {
    const open = new Set();
    for (const event of await eventsOf(extension, messages)) {
      expect(StreamEvent.safeParse(event).error, JSON.stringify(event)).toBeUndefined();
      const { type, toolCallId, toolName, input } = event;
      seen.add(type);
      if (type.startsWith("tool_call_")) expect(open.has(toolCallId)).toBe(type !== "tool_call_start");
      if (type === "tool_call_end" || type === "tool_call_late_result") open.delete(toolCallId);
      if (type !== "tool_call_start") continue;
      open.add(toolCallId);
      for (const field of REQUIRED.get(toolName) ?? [])
        expect(input[field], `${toolName} ${field}`).toBeTypeOf("string");
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 250 });
  expect([...seen]).toEqual(expect.arrayContaining(["text_delta", "tool_call_start", "tool_call_end", "usage_update"]));
});

/** Plays the messages to a session in one turn, with no process behind it. */
async function eventsOf(extension, messages) {
  const events = [];
  const channel = { turnId: "turn", signal: new AbortController().signal, emit: (event) => events.push(event) };
  const thread = {
    state: {},
    agent: { log: silentLogger },
    saveState: async () => {},
    late: () => channel,
    beginTurn: () => ({ ...channel, end() {}, fail() {} }),
  };
  const scope = { signal: channel.signal, hold: () => ({ [Symbol.dispose]() {} }) };
  const connection = { extension, scope, handshake: {}, route() {} };
  const session = new AcpSession({ id: "own", connection, thread, setup: "", tools: { root: "/workspace" } });
  await session.runTurn(channel, async () => {
    for (const { method, params } of messages) session.onNotification(method, params);
  });
  return events;
}
