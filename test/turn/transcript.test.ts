import { expect, test } from "vitest";
import { finalText, transcriptOf } from "../../src/turn/transcript.ts";

const text = (delta) => ({ type: "text_delta", delta });
const think = (delta) => ({ type: "reasoning_delta", delta });
const start = (toolCallId, rest) => ({ type: "tool_call_start", toolCallId, toolName: "exec", input: {}, ...rest });
const end = (toolCallId, rest) => ({
  type: "tool_call_end",
  toolCallId,
  toolName: "exec",
  status: "completed",
  ...rest,
});
const outline = (...events) =>
  transcriptOf(events).map(
    ({ role, content }) => `${role}: ${content.map((part) => part.text ?? part.toolCallId).join("|")}`,
  );

test("a message runs reasoning, text and calls, and results follow it", () => {
  expect(
    outline(think("hm"), text("I"), text(" will"), start("a"), start("b"), end("b"), end("a"), text("done")),
  ).toEqual(["assistant: hm|I will|a|b", "tool: b", "tool: a", "assistant: done"]);
});

test("a steer stands between the output around it, with its actor", () => {
  const events = [text("one"), { type: "steer_accepted", steerId: "s", text: "stop", actor: "u1" }, text("two")];
  expect(outline(...events)).toEqual(["assistant: one", "user: stop", "assistant: two"]);
  expect(transcriptOf(events)[1]).toMatchObject({ actor: "u1", steerId: "s" });
});

test("a late result replaces the backgrounded one, behind its call", () => {
  const late = { ...end("a", { result: "finished" }), type: "tool_call_late_result" };
  const messages = transcriptOf([start("a"), text("meanwhile"), end("a", { status: "backgrounded" }), late]);
  expect(messages.map(({ role }) => role)).toEqual(["assistant", "tool", "assistant"]);
  expect(messages[1].content).toMatchObject([{ status: "completed", result: "finished" }]);
});

test("retracted text is gone, also across messages", () => {
  const events = [text("keep"), text("A"), { type: "text_end" }, text("B"), { type: "text_retracted", text: "AB" }];
  expect(outline(...events, text("again"))).toEqual(["assistant: keep", "assistant: again"]);
});

test("a sub-agent's calls do not split what its parent says", () => {
  const events = [start("p"), text("wai"), start("c", { parentToolCallId: "p" }), end("c"), text("ting")];
  expect(outline(...events)).toEqual(["assistant: p|c", "tool: c", "assistant: waiting"]);
});

test("the final text is the last assistant message that has any, and never a command's output", () => {
  const output = { type: "command_output", command: "status", delta: "ok" };
  expect(
    finalText(transcriptOf([text("first"), { type: "text_end" }, text("last"), start("a"), end("a"), output])),
  ).toBe("last");
});
