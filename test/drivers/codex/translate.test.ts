import { describe, expect, test } from "vitest";
import { failureOf } from "../../../drivers/codex/failures.ts";
import { literal } from "../../../drivers/codex/input.ts";
import { rule } from "../../../drivers/codex/modes.ts";
import { quotaOf } from "../../../drivers/codex/quota.ts";
import { execCall } from "../../../drivers/codex/tool-calls.ts";
import { Translator } from "../../../drivers/codex/translate.ts";
import { spentSince } from "../../../drivers/codex/usage.ts";
import { Notification } from "../../../drivers/codex/wire.ts";

function translate(...messages) {
  const translator = new Translator("drover");
  return messages.flatMap(([method, params]) =>
    translator.translate(Notification.parse({ method, params: { threadId: "t", turnId: "u", ...params } })),
  );
}

const started = (item) => ["item/started", { item }];
const completed = (item) => ["item/completed", { item }];
const said = (itemId, delta) => ["item/agentMessage/delta", { itemId, delta }];
const thought = (itemId, delta) => ["item/reasoning/summaryTextDelta", { itemId, delta }];
const message = (id, text) => ({ type: "agentMessage", id, text });
const retry = ["error", { willRetry: true, error: { message: "Reconnecting... 2/5", additionalDetails: "cut" } }];

describe("text", () => {
  test.each([
    ["whole", [], ["Hello"]],
    ["in deltas", ["He", "llo"], ["He", "llo"]],
    ["in deltas that stop short", ["He"], ["He", "llo"]],
  ])("a message that comes %s is said once", (_, deltas, expected) => {
    const events = translate(...deltas.map((delta) => said("m", delta)), completed(message("m", "Hello")));
    expect(events).toEqual([...expected.map((delta) => ({ type: "text_delta", delta })), { type: "text_end" }]);
  });

  test("the parts of a reasoning summary are paragraphs, and are not repeated at its end", () => {
    const part = (summaryIndex) => ["item/reasoning/summaryPartAdded", { itemId: "r", summaryIndex }];
    const whole = completed({ type: "reasoning", id: "r", summary: ["One", "Two"], content: [] });
    const events = translate(part(0), thought("r", "One"), part(1), thought("r", "Two"), whole);
    expect(events.map(({ delta }) => delta ?? "|").join("")).toBe("One\n\nTwo|");
  });

  test("a retry retracts the unfinished items, once, and leaves the finished ones", () => {
    const events = translate(
      completed(message("a", "Kept.")),
      thought("r", "Hm"),
      said("b", "Cu"),
      said("b", "t"),
      retry,
      retry,
    );
    expect(events.filter(({ type }) => type === "text_retracted")).toEqual([
      { type: "text_retracted", text: "Cut", reasoning: "Hm" },
    ]);
    expect(events.at(-1)).toEqual({
      type: "runtime_status",
      code: "retrying",
      args: { attempt: "2", maxRetries: "5", reason: "cut" },
    });
  });

  test("a message that a steer cut short is closed, and no later retry takes it back", () => {
    const events = translate(said("m", "Half"), started({ type: "userMessage", id: "s" }), retry);
    expect(events.map(({ type }) => type)).toEqual(["text_delta", "text_end", "runtime_status"]);
  });
});

describe("tool calls", () => {
  test.each([
    ["/bin/bash -lc ls", "ls"],
    ["/usr/bin/zsh -c 'a; b\nc'", "a; b\nc"],
    [`/bin/bash -lc "touch \\"it's\\" "'$HOME/z'`, `touch "it's" $HOME/z`],
    [`/bin/sh -c "a\\\\b \\n"`, "a\\b \\n"],
    ["./bash -lc 'git status'", "./bash -lc 'git status'"],
    ["/tmp/bin/bash -lc 'git status'", "/tmp/bin/bash -lc 'git status'"],
    ["/bin/bash -lc 'echo $0' extra", "/bin/bash -lc 'echo $0' extra"],
    ["/bin/bash -lc 'unclosed", "/bin/bash -lc 'unclosed"],
  ])("%j is shown as %j", (command, shown) => {
    expect(execCall({ command }).input.command).toBe(shown);
  });

  test("every kind of change becomes hunks", () => {
    const changes = [
      { path: "/new", kind: { type: "add" }, diff: "a\n" },
      { path: "/old", kind: { type: "delete" }, diff: "b\n" },
      { path: "/from", kind: { type: "update", move_path: "/to" }, diff: "@@ -1 +1 @@\n-c\n+d\n\n\nMoved to: /to" },
    ];
    const [start] = translate(started({ type: "fileChange", id: "p", status: "inProgress", changes }));
    expect(start.input.changes).toEqual([
      { path: "/new", kind: "add", diff: "@@ -0,0 +1,1 @@\n+a\n" },
      { path: "/old", kind: "delete", diff: "@@ -1,1 +0,0 @@\n-b\n" },
      { path: "/from", kind: "update", movedTo: "/to", diff: "@@ -1 +1 @@\n-c\n+d\n" },
    ]);
  });

  test("a search starts when its query is known", () => {
    const search = (query) => ({ type: "webSearch", id: "w", query });
    expect(translate(started(search("")), completed(search("zod")))).toMatchObject([
      { type: "tool_call_start", toolName: "web_search", input: { query: "zod" } },
      { type: "tool_call_end", status: "completed" },
    ]);
  });

  test("a third party's MCP call is shown, and the host's own is left to the host", () => {
    const call = (server) => ({ type: "mcpToolCall", id: server, server, tool: "t", arguments: {}, status: "failed" });
    const events = translate(
      started(call("drover")),
      completed(call("drover")),
      started(call("wiki")),
      completed(call("wiki")),
    );
    expect(events).toMatchObject([{ toolName: "wiki.t" }, { toolName: "wiki.t", status: "failed" }]);
  });
});

test("a resumed thread is charged for its new model calls only", () => {
  const tokens = (inputTokens) => ({ totalTokens: inputTokens, inputTokens, outputTokens: 0 });
  const reports = [500, 600, 600, 750].map((total) => ({ total: tokens(total), last: tokens(99) }));
  const spent = reports.slice(1).map((report, index) => spentSince(reports[index], report).inputTokens);
  expect(spent).toEqual([100, 0, 150]);
  expect(spentSince(reports[3], reports[0]).inputTokens).toBe(0);
  expect(spentSince(undefined, reports[0]).inputTokens).toBe(99);
});

test.each([
  ["unauthorized", "auth_required"],
  [{ httpConnectionFailed: { httpStatusCode: 403 } }, "auth_required"],
  [{ responseTooManyFailedAttempts: { httpStatusCode: 429 } }, "rate_limited"],
  ["usageLimitExceeded", "rate_limited"],
  ["contextWindowExceeded", "context_overflow"],
  [{ responseStreamDisconnected: { httpStatusCode: null } }, "runtime_error"],
  ["somethingNew", "runtime_error"],
  [null, "runtime_error"],
])("the error %j is %s, whatever its words", (codexErrorInfo, code) => {
  expect(failureOf({ message: "401 rate limit", codexErrorInfo }).code).toBe(code);
});

test("an endpoint's error body gives its code and its message", () => {
  const message = JSON.stringify({ error: { code: "context_length_exceeded", message: "Too long." } });
  expect(failureOf({ message, codexErrorInfo: "other" })).toMatchObject({
    code: "context_overflow",
    message: "Too long.",
  });
});

test.each(["echo $HOME $1 $a-b", "see [$deploy](/x/SKILL.md) and [$5](y)", "/compact"])("%j keeps its text", (text) => {
  const parts = literal(text).filter(({ type }) => type === "text");
  expect(parts.map((part) => part.text).join("")).toBe(text);
});

test.each([
  ["/workspace/src/a.ts", undefined, "allow"],
  ["/workspace/..a", undefined, "allow"],
  ["/workspace/../etc/a", undefined, "ask"],
  ["/workspace2/a", undefined, "ask"],
  ["/workspace/sub/.git/hooks/pre-commit", undefined, "ask"],
  ["/workspace/.codex/config.toml", undefined, "ask"],
  ["/workspace/a", "/home/agent/.profile", "ask"],
])("accept-edits: a patch of %s (moved to %s) is ruled %s", (path, movedTo, ruling) => {
  const call = { toolCallId: "p", toolName: "apply_patch", input: { changes: [{ path, movedTo }] } };
  expect(rule(call, { permissionMode: "accept-edits", planMode: false, root: "/workspace" })).toBe(ruling);
});

test("a quota has its shortest window first, counts a spending cap, and is unavailable where there is neither", () => {
  const window = (windowDurationMins) => ({ usedPercent: 1, windowDurationMins });
  const rateLimits = { primary: window(10_080), secondary: window(300), spendControlReached: true };
  expect(quotaOf({ rateLimits })).toMatchObject({
    limitReached: true,
    windows: [{ windowMinutes: 300 }, { windowMinutes: 10_080 }],
  });
  expect(() => quotaOf({ rateLimits: {} })).toThrow("no quota");
});
