import { describe, expect, test } from "vitest";
import { commandLine } from "../../../drivers/acp/translate/content.ts";
import { failureOf, usageOf } from "../../../drivers/acp/translate/outcome.ts";
import { viewTool } from "../../../drivers/acp/translate/tool-view.ts";
import { RpcError } from "../../../src/driver.ts";

const context = { root: "/workspace", mount: { name: "drover", tools: ["echo"] } };
const view = (call) => viewTool({ toolCallId: "c", ...call }, context);
const diff = (path, oldText, newText) => ({ type: "diff", path, oldText, newText });

describe("tool kinds", () => {
  test.each([
    [
      { kind: "execute", rawInput: { command: ["git", "commit", "-m", "a b"] } },
      "exec",
      { command: "git commit -m 'a b'" },
    ],
    [{ kind: "execute", title: "Run the tests" }, "execute", { title: "Run the tests" }],
    [{ kind: "read", locations: [{ path: "a" }] }, "read", { path: "/workspace/a" }],
    [{ kind: "edit", content: [diff("a", undefined, "x")] }, "write", { path: "/workspace/a", content: "x" }],
    [{ kind: "edit", content: [diff("a", "x", "y")] }, "edit", { oldText: "x", newText: "y" }],
    [
      { kind: "edit", content: [diff("a", "x", "y"), diff("b", "", "y")] },
      "apply_patch",
      { changes: [{ kind: "update" }, { kind: "add" }] },
    ],
    [{ kind: "delete", locations: [{ path: "a" }] }, "apply_patch", { changes: [{ kind: "delete" }] }],
    [
      { kind: "move", locations: [{ path: "a" }, { path: "b" }] },
      "apply_patch",
      { changes: [{ movedTo: "/workspace/b" }] },
    ],
    [{ kind: "search", rawInput: { pattern: "TODO" } }, "search", { pattern: "TODO" }],
    [{ kind: "fetch", rawInput: { url: "https://example.com" } }, "web_fetch", { url: "https://example.com" }],
    [{ kind: "fetch", rawInput: { query: "acp" } }, "web_search", { query: "acp" }],
    [{ kind: "think", title: "Thinking it over" }, "think", { title: "Thinking it over" }],
    [{ kind: "switch_mode", name: "exit_plan", rawInput: { plan: "p" } }, "exit_plan", { plan: "p" }],
  ])("%j is %s", (call, toolName, input) => {
    expect(view(call)).toMatchObject({ toolName, input });
  });

  test.each(["exec", "write", "read"])("a tool that is only titled %s does not pass for the canonical one", (title) => {
    expect(view({ kind: "other", title, rawInput: { command: "ls" } }).toolName).not.toBe(title);
  });

  test.each([
    [{ title: "drover_echo" }, true],
    [{ name: "mcp__drover__echo", title: "Echo" }, true],
    [{ title: "drover_echo; rm -rf x" }, false],
    [{ title: "drover_echo", kind: "execute" }, false],
    [{ title: "drover_other" }, false],
  ])("%j is a call to the tool mount: %s", (call, hidden) => {
    expect(view(call).hidden).toBe(hidden);
  });

  test.each([
    ["/bin/bash -lc 'echo one; echo two'", "echo one; echo two"],
    ["bash -c 'ls'; rm -rf x", undefined],
    ['bash -c "ls $(rm x)"', undefined],
    ["bash -c 'ls' > file", undefined],
    ["BASH_ENV=x bash -c 'ls'", undefined],
  ])("the line %s stands for %s", (line, script) => expect(commandLine([line])).toBe(script ?? line));

  test("only a shell's whole script stands for itself", () => {
    expect(commandLine(["/bin/bash", "-lc", "ls | wc"])).toBe("ls | wc");
    expect(commandLine(["./sh", "-c", "ls"])).toBe("./sh -c ls");
    expect(commandLine(["echo", "it's"])).toBe("echo 'it'\\''s'");
  });
});

test.each([
  [110, 100, 10],
  [140, 130, 10],
  [114, 100, 14],
  [144, 130, 14],
])("a total of %i shows what input and output leave out", (totalTokens, inputTokens, outputTokens) => {
  const counts = { totalTokens, inputTokens: 100, outputTokens: 10, cachedReadTokens: 30, thoughtTokens: 4 };
  expect(usageOf(counts)).toMatchObject({ inputTokens, outputTokens, cachedInputTokens: 30 });
});

test.each([
  [new RpcError(-32000, "Authentication required"), "auth_required"],
  [new RpcError(-32003, "Quota"), "rate_limited"],
  [new RpcError(429, "Slow down"), "rate_limited"],
  [new RpcError(-32603, "Internal error", { status: 401 }), "auth_required"],
  [new RpcError(-32603, "Internal error", "The prompt is too long"), "context_overflow"],
  [new RpcError(-32603, "Internal error"), "runtime_error"],
])("%s is %s", (error, code) => {
  expect(failureOf(error, {})).toMatchObject({ code });
});
