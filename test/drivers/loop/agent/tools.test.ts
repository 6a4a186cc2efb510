import { setImmediate } from "node:timers/promises";
import { LoopAgent, toolResult } from "agent-drover/loop";
import { describe, expect, test, vi } from "vitest";
import { boom, rig, tool } from "./support.ts";

const ALL = [[["read"], ["write"], ["exec"], ["external"]]];
const approve = (...ids: string[]) => ids.map((id) => ({ id, approve: true }));

describe("policy", () => {
  test("allows only reading and the run's grants, and tells the model of the rest", async () => {
    const { agent, ran, toolReplies } = rig(ALL);
    await agent.run({ input: "hi", grants: ["exec"] });
    expect(ran).toEqual(["read", "exec"]);
    expect(toolReplies()[1]).toBe('[denied: write needs the permission "write", which this run was not granted]');
  });

  test.each([undefined, "admin"])("denies a tool whose permission is %s", async (permission) => {
    const run = vi.fn();
    await rig([[["x"]]], { tools: [{ ...tool("x", run), permission }] }).agent.run({ input: "hi", grants: ["write"] });
    expect(run).not.toHaveBeenCalled();
  });

  test("can be replaced, and sees the run and the checked input", async () => {
    const policy = vi.fn(() => ({ verdict: "allow" }));
    const run = { input: "hi", runId: "r", userId: "u", sessionId: "s", metadata: { a: 1 }, policyContext: { b: 2 } };
    const { agent, ran } = rig([[["write", { note: "n", surplus: 1 }]]], { policy });
    await agent.run(run);
    expect(policy.mock.calls).toMatchObject([[{ run, tool: { name: "write" } }]]);
    expect([policy.mock.calls[0][0].input, ran]).toEqual([{ note: "n" }, ["write"]]);
  });

  test.each([
    ["policy_denied", {}],
    ["policy_denied", { policy: boom }],
    ["approval_denied", { policy: () => ({ verdict: "allow" }), approvals: "deny" }],
    ["approval_denied", { approvals: boom }],
  ])("with onDenial abort, %s ends the run before any call of the round", async (reason, options) => {
    const { agent, ran, facts } = rig(ALL, { onDenial: "abort", ...options });
    expect([(await agent.runDetailed("hi")).error.reason, ran]).toEqual([reason, []]);
    expect(facts().slice(-2)).toEqual([reason, "run_aborted"]);
  });
});

describe("tools", () => {
  test("an unknown tool or bad input goes back to the model, and never to policy or approval", async () => {
    const asked = vi.fn();
    const even = tool("even", boom, {
      input: { type: "object", properties: { n: { type: "integer" } }, required: ["n"] },
      validate: ({ n }) => (n % 2 ? "n must be even" : undefined),
    });
    const steps = [[["nope"], ["even", { n: "1" }], ["even", { n: 1 }], ["even", '{"n":']]];
    const { agent, toolReplies, facts } = rig(steps, {
      tools: [even],
      policy: asked,
      approvals: asked,
      onDenial: "abort",
    });
    expect((await agent.run("hi")).summary.toolCalls).toBe(0);
    expect(toolReplies()).toEqual(
      ["no tool", "must be integer", "must be even", "must be object"].map((text) => expect.stringContaining(text)),
    );
    expect([asked.mock.calls, facts().filter((type) => type === "tool_rejected").length]).toEqual([[], 4]);
  });

  test("a tool with a bad schema cannot be defined, and two with one name abort the run", async () => {
    expect(() => tool("x", boom, { input: { type: "object", required: 1 } })).toThrow("not a valid JSON Schema");
    await expect(rig([], { tools: [tool("x", boom), tool("x", boom)] }).agent.run("hi")).rejects.toThrow("two tools");
  });

  test("reads overlap and writes do not, unless a tool says otherwise", async () => {
    const overlaps: number[] = [];
    let running = 0;
    const run = async () => {
      overlaps.push(++running);
      await setImmediate();
      running -= 1;
    };
    const tools = [
      tool("read", run),
      tool("write", run, { permission: "write" }),
      tool("append", run, { permission: "write", parallel: true }),
      tool("cursor", run, { parallel: false }),
    ];
    const round = tools.flatMap(({ name }) => [[name], [name]]);
    await rig([round], { tools }).agent.run({ input: "hi", grants: ["write"] });
    expect(overlaps).toEqual([1, 2, 1, 1, 1, 2, 1, 1]);
  });

  test("a result is split between the model and the user", async () => {
    const tools = [
      tool("query", () => toolResult({ forModel: "2 rows", forUser: ["a", "b"], ref: "q/1", metadata: { rows: 2 } })),
      tool("quiet", () => toolResult({ forModel: "noise", silent: true })),
      tool("wrong", () => toolResult({ forModel: "Try a date.", isError: true })),
    ];
    const shown = [];
    const { agent, toolReplies } = rig([[["query"], ["quiet"], ["wrong"]]], { tools, onToolFailure: "abort" });
    await agent.run({ input: "hi", observe: (event) => event.type === "tool_result" && shown.push(event) });
    expect(toolReplies()).toEqual(["2 rows\n[ref: q/1]", "Done.", "Try a date."]);
    expect(shown[0].detail.result).toEqual({ content: ["a", "b"], ref: "q/1", metadata: { rows: 2 } });
    expect(shown[2].result.status).toBe("error");
  });

  test("middleware wraps a call, which knows whose it is", async () => {
    const who = tool("who", (_input, { identity }) => `${identity.turnId} ${identity.actor} ${identity.metadata.plan}`);
    const middleware = ["outer", "inner"].map((name) => async (_call, next) => `${name}(${await next()})`);
    const { agent, toolReplies } = rig([[["who"]]], { tools: [who], middleware });
    await agent.run({ input: "hi", runId: "r", userId: "u", metadata: { plan: "pro" } });
    expect(toolReplies()).toEqual(["outer(inner(r u pro))"]);
  });

  test.each([
    ["tool_failed", "boom", { tools: [tool("x", boom)] }],
    [
      "tool_timeout",
      "within 5 ms",
      { tools: [tool("x", boom, { timeoutMs: 5 })], middleware: [() => new Promise(() => {})] },
    ],
  ])("%s is feedback, or by a setting aborts", async (reason, text, options) => {
    const { agent, toolReplies } = rig([[["x"]]], options);
    await agent.run("hi");
    expect(toolReplies()).toEqual([expect.stringContaining(text)]);
    await expect(rig([[["x"]]], { ...options, onToolFailure: "abort" }).agent.run("hi")).rejects.toMatchObject({
      reason,
    });
  });

  test("only an idempotent tool is retried", async () => {
    const [read, write] = [vi.fn(boom), vi.fn(boom)];
    const tools = [tool("read", read), tool("write", write, { permission: "write" })];
    await rig([[["read"], ["write"]]], { tools, limits: { toolRetries: 2 } }).agent.run({
      input: "hi",
      grants: ["write"],
    });
    expect([read.mock.calls.length, write.mock.calls.length]).toEqual([3, 1]);
  });

  test("a tool's question suspends the run, unless the caller answers in place", async () => {
    const colour = tool(
      "colour",
      async (_input, { ask }) => `chose ${(await ask({ questions: [{ text: "Which?" }] })).answers[0].labels}`,
    );
    const { agent, toolReplies } = rig([[["colour"]], "done", [["colour"]]], { tools: [colour] });
    const { waits, checkpoint } = await agent.runDetailed("hi");
    expect(waits).toMatchObject([{ kind: "question", question: "Which?", detail: { questions: [{ id: "q1" }] } }]);
    await agent.resume(checkpoint, [{ id: "c0", text: "blue" }]);
    expect(toolReplies()).toEqual(["blue"]);

    await agent.run({
      input: "hi",
      ask: async () => ({ status: "submitted", answers: [{ questionId: "q1", text: "red" }] }),
    });
    expect(toolReplies()).toEqual(["chose red"]);
  });
});

describe("approval", () => {
  async function pending(options = {}) {
    const made = rig([[["read"], ["write"], ["exec"]]], { approvals: "ask", ...options });
    const result = await made.agent.runDetailed({ input: "hi", runId: "r", grants: ["write", "exec"] });
    return { ...made, result, checkpoint: JSON.parse(JSON.stringify(result.checkpoint ?? null)) };
  }

  test("follows Drover's rules", async () => {
    const approvals = [
      { tool: "write", decision: "allow" },
      { tool: "*", decision: "deny" },
    ];
    const { ran, result } = await pending({ approvals });
    expect([ran, result.status]).toEqual([["write"], "completed"]);
  });

  test("is resumed from JSON by another agent, which makes its tools again and keeps the count", async () => {
    const inputGuard = vi.fn();
    const { result, checkpoint, settings, ran, facts } = await pending({ inputGuard });
    expect([ran, result.waits.map(({ call }) => call.name)]).toEqual([[], ["write", "exec"]]);
    expect(facts().slice(-3)).toEqual(["approval_requested", "approval_pending", "run_suspended"]);

    const tools = vi.fn(() => settings.tools);
    checkpoint.tally.startedAt -= 60_000;
    const { runId, summary, usage } = await new LoopAgent({ ...settings, tools }).resume(
      checkpoint,
      approve("c1", "c2"),
    );
    expect([runId, ran, usage.inputTokens, summary.modelCalls]).toEqual(["r", ["read", "write", "exec"], 20, 2]);
    expect(summary.durationMs).toBeGreaterThanOrEqual(60_000);
    expect([tools.mock.calls, inputGuard.mock.calls]).toMatchObject([[[{ runId: "r" }]], [[{ input: "hi" }]]]);
  });

  test("makes `run` reject", async () => {
    const { agent } = rig([[["read"]]], { approvals: () => ({ verdict: "ask" }) });
    await expect(agent.run("hi")).rejects.toMatchObject({ reason: "suspended" });
  });

  test.each([
    ["feedback", undefined],
    ["abort", "approval_denied"],
  ])("with one refusal runs none of the batch, and the denial is %s", async (onDenial, abortReason) => {
    const { agent, checkpoint, ran } = await pending({ onDenial });
    const { summary } = await agent.resumeDetailed(checkpoint, [...approve("c1"), { id: "c2", approve: false }]);
    expect([ran, summary.abortReason]).toEqual([[], abortReason]);
  });

  test("checks the policy again before anything runs", async () => {
    let revoked = false;
    const policy = ({ tool }) => ({ verdict: revoked && tool.name === "exec" ? "deny" : "allow" });
    const { agent, checkpoint, ran, facts } = await pending({ policy });
    revoked = true;
    await agent.resume(checkpoint, approve("c1", "c2"));
    expect([ran, facts()]).toEqual([[], expect.arrayContaining(["policy_denied"])]);
  });

  test("refuses wrong replies and damaged checkpoints before any tool or model call", async () => {
    const { agent, checkpoint, ran, requests } = await pending();
    const reasonOf = async (...args) => (await agent.resumeDetailed(...args)).error.reason;
    expect(await reasonOf(checkpoint, approve("c2", "c1"))).toBe("invalid_replies");
    for (const damaged of [null, { ...checkpoint, version: 2 }, { ...checkpoint, snapshot: undefined }])
      expect(await reasonOf(damaged, approve("c1", "c2"))).toBe("invalid_checkpoint");
    expect([ran, requests.length]).toEqual([[], 1]);
  });
});
