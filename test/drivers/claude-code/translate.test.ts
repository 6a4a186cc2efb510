import { describe, expect, test } from "vitest";
import { endingOf } from "../../../drivers/claude-code/translate/ending.ts";
import { toolCall } from "../../../drivers/claude-code/translate/tool-calls.ts";
import { Translator } from "../../../drivers/claude-code/translate/translator.ts";
import { Frame } from "../../../drivers/claude-code/wire.ts";
import { finalText, transcriptOf } from "../../../src/turn/transcript.ts";

function translate(...frames) {
  const translator = new Translator({ root: "/workspace", mount: "drover" });
  return frames.flat().flatMap((frame) => translator.translate(Frame.parse(frame)));
}

const textOf = (...frames) => finalText(transcriptOf(translate(...frames)));
const stream = (event, fields = {}) => ({ type: "stream_event", event, ...fields });
const start = (id, usage = {}) => stream({ type: "message_start", message: { id, model: "opus", usage } });
const delta = (text, index = 0) => stream({ type: "content_block_delta", index, delta: { text } });
const stop = (stop_reason, usage = {}) => stream({ type: "message_delta", delta: { stop_reason }, usage });
const abandon = (index) => stream({ type: "message_stop" }, { abandoned_blocks: { from_block_index: index } });
const whole = (id, block, fields = {}) => ({
  type: "assistant",
  uuid: id,
  message: { id, content: [block] },
  ...fields,
});
const said = (id, text, fields = {}) => whole(id, { type: "text", text }, fields);
const result = (fields = {}) => ({ type: "result", subtype: "success", is_error: false, ...fields });

describe("text", () => {
  test.each([
    ["a block that is streamed and repeated", [start("a"), delta("Hel"), delta("lo"), said("a", "Hello")], "Hello"],
    ["a block whose stream lacked the end", [start("a"), delta("Hel"), said("a", "Hello")], "Hello"],
    ["a reply that was never streamed", [start("a"), delta("Hel"), abandon(0), said("b", "Hi")], "Hi"],
    [
      "a stream cut in its second block",
      [start("a"), delta("One "), said("a", "One "), delta("tw", 1), abandon(1), start("b"), delta("two")],
      "One two",
    ],
    [
      "a reply that goes on after the token limit",
      [start("a"), delta("One "), said("a", "One "), stop("max_tokens"), start("b"), delta("two")],
      "One two",
    ],
    ["two messages", [start("a"), delta("One"), said("a", "One"), stop("end_turn"), start("b"), delta("Two")], "Two"],
  ])("%s reads once", (_, frames, text) => {
    expect(textOf(frames)).toBe(text);
  });

  test("a message that a later one supersedes is taken back", () => {
    const events = translate(said("a", "No"), start("b"), delta("Yes"), said("b", "Yes", { supersedes: ["a"] }));
    expect(transcriptOf(events).flatMap(({ content }) => content)).toEqual([{ type: "text", text: "Yes" }]);
  });

  test("the calls of a superseded message are cancelled", () => {
    const call = whole("a", { type: "tool_use", id: "t", name: "Bash", input: { command: "ls" } });
    const events = translate(call, said("b", "Yes", { supersedes: ["a"] }));
    expect(events).toContainEqual({ type: "tool_call_end", toolCallId: "t", toolName: "exec", status: "cancelled" });
  });

  test("the CLI's own words are no reply", () => {
    const synthetic = (text, fields) => ({
      ...said("a", text, fields),
      message: { id: "a", model: "<synthetic>", content: [{ type: "text", text }] },
    });
    expect(
      translate(
        synthetic("No response requested.", {}),
        synthetic("API Error: 500", { error: "server_error" }),
        synthetic("Goal set: x", { local_command_run: { command: "goal" } }),
      ),
    ).toEqual([{ type: "command_output", command: "goal", delta: "Goal set: x" }]);
  });
});

describe("usage", () => {
  const spent = (inputTokens, costUSD) => ({
    inputTokens,
    outputTokens: 5,
    cacheReadInputTokens: 20,
    cacheCreationInputTokens: 3,
    costUSD,
    contextWindow: 1000,
  });

  test("a message with three blocks counts once, and is known before the result", () => {
    const blocks = [said("a", "1"), said("a", "2"), said("a", "3")];
    const events = translate(start("a", { input_tokens: 100 }), blocks, stop("tool_use", { output_tokens: 7 }));
    expect(events.at(-1)).toMatchObject({ usage: { inputTokens: 100, outputTokens: 7 }, context: { usedTokens: 107 } });
  });

  test("a turn sums its native turns and their models, whatever the running total", () => {
    const events = translate(
      start("a", { input_tokens: 100 }),
      stop("end_turn", { output_tokens: 5 }),
      result({ total_cost_usd: 9, model_usage_since_last_result: { opus: spent(100, 0.25), haiku: spent(10, 0.125) } }),
      result({ total_cost_usd: 9.5, model_usage_since_last_result: { opus: spent(1, 0.5) } }),
    );
    expect(events.at(-1)).toMatchObject({
      usage: { inputTokens: 180, outputTokens: 15, cachedInputTokens: 60, cacheWriteTokens: 9, costUsd: 0.875 },
      context: { usedTokens: 105, maxTokens: 1000 },
    });
  });
});

describe("tools", () => {
  const use = (name, input) => whole("a", { type: "tool_use", id: "t", name, input });
  const reply = (content, fields = {}, is_error = false) => ({
    type: "user",
    uuid: "u",
    message: { content: [{ type: "tool_result", tool_use_id: "t", content, is_error }] },
    ...fields,
  });

  test.each([
    ["Grep", { pattern: "a", path: "src" }, { toolName: "search", input: { pattern: "a", path: "/workspace/src" } }],
    ["Read", { file_path: "../x", offset: 3 }, { toolName: "read", input: { path: "/x", line: 3 } }],
    [
      "Edit",
      { file_path: "/a", old_string: "x", new_string: "y", replace_all: true },
      { toolName: "edit", input: { path: "/a", oldText: "x", newText: "y", replaceAll: true } },
    ],
    [
      "NotebookEdit",
      { notebook_path: "n.ipynb", new_source: "y", cell_id: "c" },
      { toolName: "edit", input: { path: "/workspace/n.ipynb", oldText: "", newText: "y", cell_id: "c" } },
    ],
    ["WebSearch", { query: "q" }, { toolName: "web_search", input: { query: "q" } }],
    ["mcp__git_hub__get__issue", { id: 1 }, { toolName: "git_hub.get__issue", input: { id: 1 } }],
    ["Bash", { cmd: "ls" }, { toolName: "Bash", input: { cmd: "ls" } }],
    ["constructor", {}, { toolName: "constructor", input: {} }],
  ])("%s %j", (name, input, call) => {
    expect(toolCall(name, input, "/workspace")).toEqual(call);
  });

  test("the host's tools are left for the host to report", () => {
    expect(translate(use("mcp__drover__lookup", {}), reply("found"))).toEqual([]);
  });

  test("a command whose result has no details gets no exit code", () => {
    expect(translate(use("Bash", { command: "ls" }), reply("a")).at(-1).result).toEqual({ stdout: "a" });
  });

  test.each([
    [{ permission_decision: { decision: "reject" } }, "rejected"],
    [{ non_execution_kind: "user-rejected" }, "cancelled"],
    [{}, "failed"],
  ])("an error with %j is %s", (meta, status) => {
    const frames = [use("Bash", { command: "ls" }), reply("no", { tool_result_meta: [{ id: "t", ...meta }] }, true)];
    expect(translate(frames).at(-1).status).toBe(status);
  });
});

test.each([
  [{ api_error_status: 403 }, "unknown", { code: "auth_required" }],
  [{ api_error_status: 400 }, "billing_error", { code: "rate_limited" }],
  [{ terminal_reason: "prompt_too_long", api_error_status: 400 }, "invalid_request", { code: "context_overflow" }],
  [{ api_error_status: 529, result: "Overloaded" }, "overloaded", { code: "runtime_error", message: "Overloaded" }],
  [{ stop_reason: "refusal" }, "invalid_request", { stopReason: "refusal" }],
  [{}, "max_output_tokens", { stopReason: "max_tokens" }],
  [{ terminal_reason: "aborted_streaming", is_error: false }, undefined, { stopReason: "interrupted" }],
  [{ terminal_reason: "completed", is_error: false }, "server_error", { stopReason: "end_turn" }],
])("a result labelled success with %j after %s", (fields, apiError, ending) => {
  expect(endingOf(result({ is_error: true, terminal_reason: "api_error", ...fields }), apiError)).toMatchObject(ending);
});
