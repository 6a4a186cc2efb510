import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Failure } from "../../src/index.ts";
import { scratchDir } from "../support/drover.ts";
import { startCli, startService } from "./support.ts";

const exec = { toolCallId: "a", toolName: "exec", input: { command: "rm -r build" } };
const ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b1A\r\b";

test("the demo runs a real CLI here, goes on in a named thread, and allows only while it is told to", async () => {
  const [cwd, XDG_DATA_HOME] = [await scratchDir(), await scratchDir()];
  const run = (...args) =>
    startCli(["run", ...args, "--demo", "--thread", "fix"], { cwd, env: { XDG_DATA_HOME } }).ended;
  const first = await run("codex", "Hello", "--approvals", "allow");
  expect(first).toMatchObject({ code: 0, stdout: expect.stringContaining("That was a scripted demo") });
  expect(first.stderr).toContain("+# Drover demo");
  const written = await readFile(join(cwd, "DROVER_DEMO.md"), "utf8");

  const second = await run("Again", "--json");
  expect(second).toMatchObject({ code: 0, stderr: expect.stringContaining("no terminal to ask on") });
  const events = second.stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(events[0]).toMatchObject({ type: "agent_start", prompt: "Again" });
  expect(events[0].id).toBeGreaterThan(1);
  expect(await readFile(join(cwd, "DROVER_DEMO.md"), "utf8")).toBe(written);
});

test("the prompt comes on stdin, only the answer goes to stdout, and nothing can drive the terminal", async () => {
  const { cli, puppet, thread } = await startService();
  const run = cli(["run", "--thread", thread.id, "--model", "small", "--plan"]);
  run.child.stdin.end("Two\nlines");
  const agent = await puppet.next();
  expect(agent).toMatchObject({ prompt: "Two\nlines", thread: { model: "small", planMode: true } });
  const call = { ...exec, toolName: `tool${ESCAPES}`, input: { command: ESCAPES } };
  agent.emit({ type: "reasoning_delta", delta: `Hm${ESCAPES}` });
  agent.emit({ type: "tool_call_start", ...call });
  agent.emit({ type: "tool_call_end", ...call, status: "failed", error: ESCAPES });
  agent.emit({ type: "plan_update", steps: [{ text: ESCAPES, status: "pending" }] });
  agent.emit({ type: "runtime_notice", code: "x", message: ESCAPES });
  expect(await agent.approve(exec)).toMatchObject({ status: "rejected" });
  agent.say("An\x1b");
  agent.say("swer");
  agent.fail(new Failure("rate_limited", `Slow down${ESCAPES}`));
  const { code, stdout, stderr } = await run.ended;
  expect([code, stdout]).toEqual([4, "Answer\n"]);
  expect(stderr).toMatch(/no terminal to ask on[\s\S]*Slow down.*\(rate_limited\)\n$/);
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);
});

test("SIGINT stops the turn, and JSON holds the agent's text with no raw control character", async () => {
  const { cli, puppet, agent: owner } = await startService();
  const run = cli(["run", "--agent", owner.id, "--json", "go"]);
  (await puppet.next()).say(ESCAPES);
  await run.shows("text_delta");
  run.child.kill("SIGINT");
  const { code, stdout, stderr } = await run.ended;
  const events = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect([code, events]).toMatchObject([130, [{}, { delta: ESCAPES }, { status: "interrupted" }]]);
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(stderr).toContain(`--thread ${events[0].threadId}`);
});

test("on a terminal it asks", async () => {
  const { cli, puppet, thread } = await startService();
  const run = cli(["run", "--thread", thread.id, "go"], { terminal: true });
  const agent = await puppet.next();
  const outcome = agent.approve(exec);
  await run.shows("Allow?");
  run.type("y\r");
  expect(await outcome).toMatchObject({ status: "approved" });
  agent.end();
  expect(await run.ended).toMatchObject({ code: 0 });
});

test("what is wrong is named, and has its exit code", async () => {
  const { url, thread } = await startService();
  const refused = async (args, code, message, env) => {
    const run = startCli(args, { env });
    run.child.stdin.end();
    expect(await run.ended).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(message) });
  };
  const remote = ["--url", url, "--thread", thread.id];
  await Promise.all([
    refused(["run", "codex", "go", "--demo", "--url", url], 2, /cannot be used with/),
    refused(["run", ...remote], 2, /Give a prompt/),
    refused(["run", "go", ...remote, "--approvals", "deny"], 2, /--approvals would change the agent/),
    refused(["run", "go", ...remote], 3, /unauthorized/, { DROVER_TOKEN: "wrong" }),
    refused(["run", "puppet", "go", "--url", url, "--key-env", "sk-1"], 2, /That variable is not set/),
    refused(["chat", ...remote], 2, /needs a terminal/),
  ]);
});

test("help loads no more than the table of commands", async () => {
  const coverage = await scratchDir();
  const { code, stdout } = await startCli(["run", "--help"], { env: { NODE_V8_COVERAGE: coverage } }).ended;
  expect([code, stdout]).toEqual([0, expect.stringMatching(/--credential[\s\S]*--config[\s\S]*Exit codes/)]);
  const [report] = await readdir(coverage);
  const packages = (await readFile(join(coverage, report), "utf8")).match(/(?<=node_modules\/)[^/]+/g);
  expect([...new Set(packages)]).toEqual(["commander"]);
});
