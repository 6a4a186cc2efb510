import fc from "fast-check";
import { expect, test } from "vitest";
import { ChatFold, describeTool, foldChat } from "../../src/client/index.ts";
import { transcriptOf } from "../../src/turn/transcript.ts";

const stored = (events) =>
  events.map((event, index) => ({ turnId: "a", threadId: "t", at: `t${index}`, id: index + 1, ...event }));
const call = { toolCallId: "c", toolName: "exec" };
const approval = { type: "tool_approval_request", ...call, decisionId: "d", input: { command: "ls" }, options: [] };
const end = {
  type: "agent_end",
  status: "completed",
  stopReason: "end_turn",
  usage: { inputTokens: 1, outputTokens: 2 },
};

test("a turn becomes one message, with each call in one part", () => {
  const events = stored([
    { type: "agent_start", kind: "prompt", prompt: "go" },
    { type: "reasoning_delta", delta: "Hm" },
    { type: "text_delta", delta: "Looking, wrongly" },
    { type: "text_retracted", text: ", wrongly" },
    { type: "tool_call_start", ...call, input: { command: "ls" } },
    { ...approval, status: "pending" },
    { ...approval, status: "approved" },
    { type: "tool_call_progress", ...call, progress: "a" },
    { type: "steer_accepted", steerId: "s", text: "faster" },
    { type: "tool_call_progress", ...call, progress: "b" },
    { type: "tool_call_end", ...call, status: "backgrounded" },
    { type: "plan_update", steps: [{ text: "Look", status: "completed" }] },
    end,
    { type: "agent_start", kind: "compaction", turnId: "b" },
    { type: "runtime_status", code: "compacting", turnId: "b" },
    { type: "tool_call_late_result", ...call, status: "completed", result: { stdout: "ab" } },
  ]);
  expect(foldChat(events.slice(0, 6))[0].pending).toMatchObject([{ decisionId: "d" }]);
  expect(foldChat(events)).toMatchObject([
    {
      prompt: "go",
      status: "completed",
      pending: [],
      plan: [{ text: "Look" }],
      parts: [
        { type: "reasoning", text: "Hm" },
        { type: "text", text: "Looking" },
        { type: "tool", status: "completed", progress: "ab", approval: { status: "approved" } },
        { type: "steer", text: "faster" },
      ],
    },
    { kind: "compaction", status: "running", activity: "compacting" },
  ]);
});

test("a call that was only asked about ends with its turn", () => {
  const [message] = foldChat(stored([{ ...approval, status: "rejected" }, end]));
  expect(message.parts).toMatchObject([{ status: "rejected", input: { command: "ls" } }]);
});

test("what an event did not touch stays the same object, and a repeat changes nothing", () => {
  const events = stored(["text_delta", "reasoning_delta", "reasoning_delta"].map((type) => ({ type, delta: "x" })));
  const fold = new ChatFold();
  for (const event of events.slice(0, 2)) fold.add(event);
  const [before] = fold.messages();
  fold.add(events[1]);
  expect(fold.messages()[0]).toBe(before);
  fold.add(events[2]);
  const [after] = fold.messages();
  expect(after.parts[0]).toBe(before.parts[0]);
  expect([before.parts[1].text, after.parts[1].text]).toEqual(["x", "xx"]);
});

test("its words are the transcript's, however often it is read", () => {
  const delta = fc.string({ maxLength: 4 });
  const event = fc.oneof(
    fc.record({ type: fc.constantFrom("text_delta", "reasoning_delta"), delta }),
    fc.record({ type: fc.constantFrom("text_end", "reasoning_end") }),
    fc.record({ type: fc.constant("text_retracted"), text: delta }),
    fc.record({ type: fc.constantFrom("tool_call_start", "tool_call_end"), toolCallId: fc.constantFrom("a", "b") }),
  );
  const words = (parts) => parts.filter((part) => "text" in part);
  fc.assert(
    fc.property(fc.array(event, { minLength: 1, maxLength: 30 }), (events) => {
      const fold = new ChatFold();
      const [last] = stored(events)
        .map((each) => [fold.add(each), fold.message("a")][1])
        .slice(-1);
      expect(words(last.parts)).toEqual(words(transcriptOf(events).flatMap(({ content }) => content)));
    }),
    { seed: 1 },
  );
});

test.each([
  [
    { toolName: "exec", input: { command: "ls" }, result: { stdout: "a", stderr: "b" } },
    { verb: "Run", subject: "ls", output: "a\nb" },
  ],
  [
    { toolName: "write", input: { path: "/a", content: "x\n" } },
    { changes: [{ diff: expect.stringContaining("+x") }] },
  ],
  [{ toolName: "exec", input: { command: ["rm", "x"] } }, { subject: '{"command":["rm","x"]}' }],
  [
    { toolName: "constructor", input: null, result: { changes: [null] } },
    { verb: "constructor", changes: [] },
  ],
])("describes %j", (given, description) => {
  expect(describeTool(given)).toMatchObject(description);
});
