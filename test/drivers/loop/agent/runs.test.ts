import { LoopAgent, RunAborted, windowMemory } from "agent-drover/loop";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { compilePrompt } from "../../../../drivers/loop/agent/prompt.ts";
import { collect } from "../kernel/support.ts";
import { boom, rig, tool } from "./support.ts";

const said = (request) =>
  request.prompt.map(({ role, content }) => `${role}: ${content[0].text ?? content[0].type ?? content}`);

describe("a run", () => {
  test("gives the answer, the summed usage and a summary", async () => {
    const { agent } = rig([[["write"], ["read"]], [["read"]]]);
    expect(await agent.run({ input: "hi", grants: ["write"] })).toMatchObject({
      text: "done",
      runId: expect.stringMatching(/^[\da-f-]{36}$/),
      usage: { inputTokens: 30, outputTokens: 6 },
      summary: { modelCalls: 3, toolCalls: 3, usedTools: ["write", "read"], abortReason: undefined },
    });
  });

  test("that is aborted has a partial result when detailed, and otherwise rejects", async () => {
    const { agent } = rig(Array(9).fill([["read"]]), { limits: { maxRounds: 2 } });
    expect(await agent.runDetailed({ input: "hi", runId: "trace-1" })).toMatchObject({
      status: "aborted",
      runId: "trace-1",
      usage: { inputTokens: 20 },
      summary: { modelCalls: 2, toolCalls: 2, abortReason: "max_rounds" },
    });
    await expect(agent.run("hi")).rejects.toSatisfy(
      (error) => error instanceof RunAborted && error.reason === "max_rounds",
    );
  });

  test("stops after eight rounds by default, and goes on from its messages", async () => {
    const { agent, requests } = rig(Array(8).fill([["read"]]));
    const { messages, summary } = await agent.runDetailed("hi");
    expect(summary).toMatchObject({ modelCalls: 8, abortReason: "max_rounds" });
    expect((await agent.run({ input: "", history: messages })).text).toBe("done");
    expect(requests.at(-1).prompt).toHaveLength(17);
  });

  test("is cancelled by its signal, even in a tool that ignores it", async () => {
    const controller = new AbortController();
    const hang = tool("hang", () => new Promise(() => controller.abort()));
    const result = await rig([[["hang"]]], { tools: [hang] }).agent.runDetailed({
      input: "hi",
      signal: controller.signal,
    });
    expect(result.error.reason).toBe("cancelled");
  });

  test.each([
    [{ model: undefined }, "needs a `model`"],
    [{ limits: { maxRounds: 0 } }, "maxRounds"],
    [{ budget: { maxTotalTokens: 5 } }, "maxTotalTokens"],
    [{ onDenial: "stop" }, "onDenial"],
  ])("cannot start with %j", (options, message) => {
    expect(() => rig([], options)).toThrow(message);
  });
});

describe("a stream", () => {
  test("has the sink's events, the deltas and last the result, while the sink gets no delta", async () => {
    const { agent, events } = rig([[["read"]], "It is late"]);
    const stream = agent.stream("hi");
    const all = await collect(stream);
    expect(all.filter(({ type }) => type === "delta")).toMatchObject(
      ["It", " is", " late"].map((text) => ({ text, round: 2 })),
    );
    expect(all.filter(({ type }) => type !== "delta" && type !== "result")).toEqual(events);
    expect(all.at(-1)).toEqual({ type: "result", result: await stream.result });
  });

  test.each([
    ["discarded", (stream) => stream.discardEvents()],
    ["left", (stream) => stream[Symbol.asyncIterator]().return()],
  ])("that is %s does not stop the run or its sink", async (_name, leave) => {
    const { agent, facts } = rig([[["read"]]]);
    const stream = agent.stream("hi");
    await leave(stream);
    expect([(await stream.result).text, facts().at(-1)]).toEqual(["done", "run_completed"]);
  });

  test("can be paused and resumed, or unpaused", async () => {
    const { agent, ran } = rig([[["read"]]]);
    const stream = agent.stream({ input: "hi", observe: ({ type }) => type === "usage" && stream.pause() });
    const { waits, checkpoint } = await stream.result;
    expect([waits, ran]).toEqual([[], []]);

    const resumed = agent.stream({ checkpoint, replies: [] });
    resumed.pause();
    resumed.unpause();
    expect([(await resumed.result).text, ran]).toEqual(["done", ["read"]]);
  });
});

describe("the sink", () => {
  test("sees every stage and no content", async () => {
    const steps = [[["read", { note: "SECRET" }], ["SECRET"], ["write", { note: "SECRET" }]], "SECRET"];
    const approvals = ({ tool }) => ({ verdict: tool.name === "read" ? "allow" : "deny", reason: "SECRET" });
    const { agent, events } = rig(steps, {
      instructions: "SECRET",
      approvals,
      memory: windowMemory(9),
      inputGuard() {},
    });
    await agent.run({ input: "SECRET", sessionId: "s", grants: ["write"], metadata: { a: "SECRET" } });
    expect(JSON.stringify(events)).not.toContain("SECRET");
    const stages = new Set(events.filter(({ type }) => type === "stage_finished").map(({ stage }) => stage));
    expect([...stages].join(" ")).toBe("context prompt projection think budget policy act observe finalize");
    expect(events).toContainEqual(
      expect.objectContaining({ type: "approval_denied", tool: "write", index: 2, round: 1 }),
    );
    expect(events).toContainEqual(expect.objectContaining({ type: "memory_saved", count: 6 }));
  });

  test.each([boom, async () => boom()])("cannot fail a run", async (sink) => {
    expect((await rig([[["read"]]], { sink }).agent.run("hi")).text).toBe("done");
  });
});

test("stages can be wrapped or replaced, the model's included", async () => {
  const { agent, toolReplies } = rig([[["read"]]], {
    stages: (standard) => ({ observe: async (run, outcome) => `<${await standard.observe(run, outcome)}>` }),
  });
  await agent.run("hi");
  expect(toolReplies()).toEqual(["<read saw undefined>"]);
  const modelless = new LoopAgent({ stages: () => ({ think: () => ({ text: "canned" }) }) });
  expect((await modelless.run("hi")).text).toBe("canned");
});

describe("the prompt", () => {
  test("puts cacheable blocks first, then sorts by priority and name, and omits empty ones", () => {
    const blocks = [
      { name: "a", text: "dynamic", dynamic: true, priority: -9 },
      { name: "z", text: "urgent", priority: -1 },
      { name: "c", text: "second" },
      { name: "e", text: " " },
      { name: "b", text: "first" },
    ];
    expect(compilePrompt(blocks)).toBe("urgent\nfirst\nsecond\ndynamic");
    expect(compilePrompt(blocks.toReversed())).toBe(compilePrompt(blocks));
  });

  test("gathers modules, skills, request-scoped tools, bounds, the reflection and what is recalled", async () => {
    const billing = {
      blocks: ({ userId }) => [{ name: "user", text: `For ${userId}.`, dynamic: true }],
      skills: [{ name: "refunds", instructions: "Check the date." }],
      tools: ({ userId }) => [tool(`orders_of_${userId}`, () => "")],
    };
    const options = {
      instructions: "Be brief.",
      tools: [],
      modules: [billing],
      bounds: "No writes.",
      recall: () => ["Likes tea."],
    };
    const { agent, requests } = rig([], options);
    await agent.run({ input: "hi", userId: "ann", reflection: "Slow down." });
    expect(requests[0].prompt[0].content).toBe(
      "Be brief.\n## Skill: refunds\nCheck the date.\nFor ann.\n\nNo writes.\n\nSlow down.\n\nWhat you remember:\nLikes tea.",
    );
    expect(requests[0].tools).toMatchObject([{ name: "orders_of_ann", inputSchema: { type: "object" } }]);
  });

  test("is projected for the model, and the run's messages stay whole", async () => {
    const { agent, requests } = rig([[["read"]]], { projector: (messages) => messages.splice(0, 1) });
    expect((await agent.run("hi")).messages).toHaveLength(4);
    expect(said(requests[1])).toEqual(["user: hi"]);
  });
});

describe("memory", () => {
  test("is loaded once, before the input, and only for a session", async () => {
    const memory = windowMemory(10);
    const load = vi.spyOn(memory, "load");
    const { agent, requests } = rig([[["read"]], "one"], { memory });
    await agent.run({ input: "first", sessionId: "s" });
    expect(load).toHaveBeenCalledOnce();
    await agent.run({ input: "second", sessionId: "s" });
    await agent.run({ input: "other", sessionId: "t" });
    await agent.run("none");
    expect(requests.slice(2).map(said)).toEqual([
      ["user: first", "assistant: tool-call", "tool: tool-result", "assistant: one", "user: second"],
      ["user: other"],
      ["user: none"],
    ]);
  });

  test.each([
    ["max_rounds", { limits: { maxRounds: 1 } }],
    ["policy_denied", { onDenial: "abort" }],
    ["output_invalid", { validateOutput: boom }],
    ["budget_exceeded", { budget: { maxTokens: 1 } }],
  ])("is not saved after %s", async (reason, options) => {
    const memory = windowMemory(10);
    const { error } = await rig([[["write"]]], { memory, ...options }).agent.runDetailed({
      input: "hi",
      sessionId: "s",
    });
    expect([error.reason, memory.load("s")]).toEqual([reason, []]);
  });

  test("keeps a window that never starts with a tool's result", async () => {
    const memory = windowMemory(2);
    await rig([[["read"]]], { memory }).agent.run({ input: "hi", sessionId: "s" });
    expect(memory.load("s")).toMatchObject([{ role: "assistant", text: "done" }]);
  });
});

describe("guards", () => {
  test("a rejected input reaches neither memory nor the model, and the guard's words go nowhere", async () => {
    const memory = { load: vi.fn(), save: vi.fn() };
    const { agent, requests, facts } = rig([], { inputGuard: boom, memory });
    const { error } = await agent.runDetailed({ input: "hi", sessionId: "s" });
    expect([error.reason, error.message, error.cause]).toEqual([
      "input_rejected",
      "The input was rejected.",
      undefined,
    ]);
    expect([requests, memory.load.mock.calls, facts()]).toEqual([
      [],
      [],
      ["run_started", "input_rejected", "run_aborted"],
    ]);
  });

  test("guarded text does not stream, and can wait for approval", async () => {
    const { agent } = rig(["Dear all"], { textGuard: () => ({ verdict: "ask" }) });
    const events = await collect(agent.stream("hi"));
    expect(events.filter(({ type }) => type === "delta")).toEqual([]);
    expect((await agent.resume(events.at(-1).result.checkpoint, [{ id: "text", approve: true }])).text).toBe(
      "Dear all",
    );
  });

  test.each([{ maxInputTokens: 19 }, { maxOutputTokens: 3 }, { maxTokens: 23 }])(
    "the budget %j stops the run before the calls of the response that passed it",
    async (budget) => {
      const policy = vi.fn(() => ({ verdict: "allow" }));
      const { error, usage } = await rig([[["read"]], [["read"]]], { budget, policy }).agent.runDetailed("hi");
      expect([error.reason, usage.inputTokens, policy.mock.calls.length]).toEqual(["budget_exceeded", 20, 1]);
    },
  );

  test.each([
    ['{"total":3}', { output: { total: 3 } }],
    ['{"total":"3"}', { error: { reason: "output_invalid" } }],
    ["three", { error: { reason: "output_invalid" } }],
    ['{"total":13}', { error: { reason: "output_invalid", message: "boom" } }],
  ])("the answer %s is held to the schema and the validator", async (answer, expected) => {
    const validateOutput = ({ output }) => output.total === 13 && boom();
    const { agent, requests } = rig([answer], { outputSchema: z.object({ total: z.number() }), validateOutput });
    expect(await agent.runDetailed("hi")).toMatchObject(expected);
    expect(requests[0].prompt[0].content).toContain('"total"');
  });
});
