import { describe, expect, test } from "vitest";
import { toy } from "../../examples/driver/driver.mjs";
import { scripting } from "../../examples/driver/scripting.mjs";
import { checkGrammar } from "../../src/testing/conformance/grammar.ts";
import { conformanceSuite } from "../../src/testing/index.ts";

const topicsOf = (options) =>
  new Set(conformanceSuite({ driver: toy, scripting, ...options }).scenarios.map(({ topic }) => topic));

test("a capability's scenarios run exactly when the driver provides it and the agent does not lack it", () => {
  const driver = { ...toy, compaction: { compact: async () => ({ stopReason: "end_turn" }) } };
  expect(topicsOf({})).not.toContain("compaction");
  expect(topicsOf({ driver })).toContain("compaction");
  expect(topicsOf({ driver, scripting: { ...scripting, lacks: ["compaction"] } })).not.toContain("compaction");
});

test.each([
  ["runs commands unasked", () => ({ approve: async () => ({ status: "approved" }) }), "default mode", "ran unasked"],
  ["drops the context", () => ({ context: undefined }), "context reaches", "Expected to find fact"],
  [
    "forgets its session",
    ({ thread }) => ({ thread: { ...thread, state: {} } }),
    "remembers",
    "Expected to find answer",
  ],
  [
    "says everything twice",
    ({ emit }) => ({ emit: (event) => [event, event].forEach(emit) }),
    "streams while",
    "strictly deep-equal",
  ],
])("a driver that %s fails", async (_, spoil, name, message) => {
  const driver = { ...toy, prompt: (input) => toy.prompt({ ...input, ...spoil(input) }) };
  const suite = conformanceSuite({ driver, scripting });
  const scenario = suite.scenarios.find((candidate) => candidate.name.includes(name));
  await expect(scenario.run().finally(suite.close)).rejects.toThrow(message);
});

describe("the grammar", () => {
  const usage = { inputTokens: 1, outputTokens: 1 };
  const call = { toolCallId: "c", toolName: "exec" };
  const start = { type: "agent_start", kind: "prompt" };
  const end = { type: "agent_end", status: "completed", stopReason: "end_turn", usage };
  const hi = { type: "text_delta", delta: "Hi" };
  const open = { type: "tool_call_start", ...call, input: {} };
  const close = { type: "tool_call_end", ...call, status: "completed" };
  const card = { type: "tool_approval_request", ...call, input: {}, decisionId: "d", status: "pending", options: [] };
  const record = {
    status: "completed",
    usage,
    messages: [{ role: "assistant", content: [{ type: "text", text: "Hi" }] }],
  };
  const check = (events) => () =>
    checkGrammar(
      events.map((event, id) => ({ id, threadId: "t", turnId: "u", at: "", ...event })),
      record,
    );

  test("admits a proper turn", () => {
    const retried = [hi, { type: "text_retracted", text: "Hi" }, hi];
    expect(check([start, open, card, { ...card, status: "approved" }, close, ...retried, end])).not.toThrow();
  });

  test.each([
    ["no start", [hi, end], "agent_start must come first"],
    ["two ends", [start, hi, end, end], "agent_end must come last"],
    ["an open call", [start, open, hi, end], "must end within its turn"],
    ["a call that ends twice", [start, open, close, close, hi, end], "out of place for call c"],
    ["an open card", [start, card, hi, end], "must end within its turn"],
    ["text that is not stored", [start, hi, hi, end], "must equal the stored text"],
    ["an id that falls", [start, { ...hi, id: 0 }, end], "ids must rise"],
    ["an unknown event", [start, { type: "surprise" }, hi, end], "does not fit the schema"],
  ])("refuses %s", (_, events, message) => expect(check(events)).toThrow(message));
});
