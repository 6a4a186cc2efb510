import { describe, expect, test } from "vitest";
import { defineAcpRuntime } from "../../../drivers/acp/index.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
import { startScriptedModel } from "../../../src/testing/index.ts";
import { firstEvent } from "../../support/drover.ts";
import { play, RESUMES, told, useStandIn } from "./support.ts";

const BROKERED = { URL: "{{baseUrl}}", KEY: "{{ apiKey }}" };
const { rig, createAgent, createThread, sent } = useStandIn((program) => [
  defineAcpRuntime({ runtime: "house", command: "node", args: [program], env: BROKERED }),
]);

const methods = async () => (await sent()).flatMap(({ method }) => method ?? []);
const pid = async (thread) => told(await play(thread, async ({ tell }) => tell(process.pid)));
const choices = async (thread, options?) =>
  told(await play(thread, async ({ tell, session: { model, effort, mode } }) => tell([model, effort, mode]), options));
const crash = async (thread) => (await play(thread, async () => process.exit(1))).fails("process_exited");

describe("launch", () => {
  test("a runtime from a definition reaches its model through the broker, and never holds the key", async () => {
    await using model = await startScriptedModel({ apiKey: "made-up-key", script: () => ({ text: "pong" }) });
    const fields = {
      runtime: "house",
      workspaceId: rig.workspaceId,
      apiKey: "made-up-key",
      baseUrl: `${model.url}/v1`,
    };
    const thread = await (await rig.drover.createAgent(fields)).createThread();
    const callModel = async ({ tell }) => {
      const { URL, KEY } = process.env;
      const body = JSON.stringify({ model: "m", messages: [] });
      const post = (path) => fetch(URL + path, { method: "POST", headers: { authorization: `Bearer ${KEY}` }, body });
      await tell([await (await post("/chat/completions")).text(), (await post("/files")).status, process.env]);
    };
    const [reply, undeclared, env] = await told(await play(thread, callModel));
    expect(reply).toContain("pong");
    expect(undeclared).toBe(404);
    expect(JSON.stringify(env)).not.toContain("made-up-key");
  });

  test("a key that the broker saw refused fails the turn, whatever the agent makes of it", async () => {
    await using model = await startScriptedModel({ apiKey: "right-key", script: () => ({ text: "pong" }) });
    const thread = await createThread({ env: BROKERED, apiKey: "wrong-key", baseUrl: model.url });
    const run = await play(thread, async ({ cancelled }) => {
      await fetch(`${process.env.URL}/v1/messages`, {
        method: "POST",
        headers: { "x-api-key": process.env.KEY },
        body: "{}",
      });
      await cancelled;
    });
    await run.fails("auth_required");
  });

  test.each([
    [{ apiKey: "made-up-key" }, "invalid_config", /\{\{baseUrl\}\}/],
    [{ env: BROKERED }, "invalid_config", /needs a baseUrl/],
    [{ authMethod: "oauth" }, "invalid_config", /Choose one of: key/],
    [{ env: { NEEDS_AUTH: "1" } }, "auth_required", /Authentication required/],
    [{ command: "no-such-agent" }, "dependency_missing", /no-such-agent/],
  ])("%j is a clear failure", async (fields, code, message) => {
    const { error } = await (await play(await createThread(fields), "Hello")).fails(code);
    expect(error.message).toMatch(message);
  });

  test("an auth method is used before the first session", async () => {
    await pid(await createThread({ env: { NEEDS_AUTH: "1" }, authMethod: "key" }));
    expect(await methods()).toEqual(["initialize", "authenticate", "session/new", "session/prompt"]);
  });

  test("bad settings and definitions are refused by name", async () => {
    await expect(createAgent({ npm: "some-agent@latest" })).rejects.toThrow(/exact version/);
    expect(() => defineAcpRuntime({ runtime: "My Agent", command: "x" })).toThrow(/lower-case/);
  });

  test.each([
    [false, 2],
    [true, 1],
  ])("with sharedProcess: %s two threads use %i processes", async (sharedProcess, count) => {
    const agent = await createAgent({ sharedProcess });
    const pids = await Promise.all([agent.createThread().then(pid), agent.createThread().then(pid)]);
    expect(new Set(pids).size).toBe(count);
  });

  test("a session is closed on an outdated shared process before it opens on the new one", async () => {
    const agent = await createAgent({ sharedProcess: true, offers: RESUMES });
    const [busy, idle] = [await agent.createThread(), await agent.createThread()];
    const before = await pid(idle);
    const running = await play(busy, async ({ say, cancelled }) => say("busy").then(() => cancelled));
    await running.first("text_delta");
    await agent.update({ projectConfig: "none" });
    expect(await pid(idle)).not.toBe(before);
    expect((await methods()).slice(-3)).toEqual(["session/close", "session/resume", "session/prompt"]);
    await running.turn.interrupt();
  });
});

describe("restoring", () => {
  test("load follows a refused resume, its replay is hidden, and plan mode is set before the prompt", async () => {
    const thread = await createThread({ offers: { ...RESUMES, loadSession: true }, env: { RESUME_ERROR: "-32601" } });
    await thread.update({ planMode: true });
    await crash(thread);
    const run = await play(thread, async ({ tell, session }) => tell(session.mode));
    expect(await told(run)).toBe("plan");
    expect(run.events.map(({ type }) => type)).toEqual(["agent_start", "text_delta", "text_end", "agent_end"]);
    expect((await methods()).slice(-4)).toEqual([
      "session/resume",
      "session/load",
      "session/set_mode",
      "session/prompt",
    ]);
  });

  test("an agent that can restore nothing is given the transcript", async () => {
    const thread = await createThread();
    await (await play(thread, "The word is plum.")).ends("completed");
    await crash(thread);
    const { text, notices } = await (await play(thread, "Again?")).ends("completed");
    expect(notices).toMatchObject([{ code: "native_history_lost" }]);
    expect(text).toContain("The word is plum.");
  });

  test("a sign-in failure on resume fails the turn and keeps the session", async () => {
    const agent = await createAgent({ offers: RESUMES, env: { RESUME_ERROR: "-32000" } });
    const thread = await agent.createThread();
    await crash(thread);
    await (await play(thread, "Hello")).fails("auth_required");
    await agent.update({ env: { OFFERS: JSON.stringify(RESUMES) } });
    expect((await (await play(thread, "Hello")).ends("completed")).notices).toEqual([]);
    expect((await methods()).filter((method) => method === "session/new")).toHaveLength(1);
  });

  test("a fork opens its own copy, and compaction runs the agent's command", async () => {
    const thread = await createThread({ offers: { sessionCapabilities: { resume: {}, close: {}, fork: {} } } });
    await pid(thread);
    await (await thread.fork()).compact();
    const [first, compaction] = (await sent()).filter(({ method }) => method === "session/prompt");
    expect(compaction.params.prompt).toEqual([{ type: "text", text: "/compact" }]);
    expect(compaction.params.sessionId).not.toBe(first.params.sessionId);
  });
});

describe("choices", () => {
  test("a turn's model and effort last for that turn", async () => {
    const thread = await createThread();
    expect(await choices(thread, { model: "large", effort: "high" })).toEqual(["large", "high", "ask"]);
    expect(await choices(thread, { model: "large" })).toEqual(["large", "low", "ask"]);
    expect(await choices(thread)).toEqual(["small", "low", "ask"]);
    const { error } = await (await play(thread, "Hello", { model: "unknown" })).fails("invalid_request");
    expect(error.message).toContain("Choose one of: small, large");
  });

  test("the catalog has each model's efforts, and the controls are the agent's", async () => {
    const agent = await createAgent();
    expect((await agent.models()).models).toMatchObject([
      { id: "small", default: true, efforts: [] },
      { id: "large", efforts: [{ id: "low" }, { id: "high" }], defaultEffort: "low" },
    ]);
    expect(await (await agent.createThread()).controls()).toMatchObject({
      permissionModes: [{ id: "ask" }, { id: "code" }],
      permissionMode: "ask",
      commands: [
        { name: "review", kind: "turn" },
        { name: "compact", kind: "operation" },
      ],
      capabilities: { planMode: true },
    });
  });

  test("a mode that the agent takes by itself is the thread's from then on", async () => {
    const thread = await createThread();
    const run = await play(thread, async ({ update, session }) => {
      session.mode = "code";
      await update("current_mode_update", { currentModeId: "code" });
    });
    await run.ends("completed");
    expect((await choices(thread))[2]).toBe("code");
  });

  test("instructions go into the system prompt where there is one, else into the prompt when they change", async () => {
    const offers = { sessionCapabilities: { systemPrompt: {} } };
    const native = await createThread({ instructions: "Be brief.", offers });
    const run = await play(native, async ({ tell, session, texts }) =>
      tell([session.systemPrompt.content, texts.length]),
    );
    expect(await told(run)).toEqual([[{ type: "text", text: "Be brief." }], 1]);

    const agent = await createAgent({ instructions: "Be brief." });
    const thread = await agent.createThread();
    const echo = async () => (await (await play(thread, "Hello")).ends("completed")).text;
    expect([await echo(), await echo()]).toEqual([expect.stringContaining("Be brief."), "Hello"]);
    await agent.update({ instructions: "Be kind." });
    expect(await echo()).toContain("Be kind.");
  });

  test("images fail, or become files, for an agent that takes none", async () => {
    const thread = await createThread();
    const images = [{ mimeType: "image/png", base64: "AAAA" }];
    await (await play(thread, "Look", { images })).fails("unsupported");
    const { text } = await (await play(thread, "Look", { images, imageFallback: true })).ends("completed");
    expect(text).toMatch(/^\/.*\.png$/m);
  });
});

describe("turns", () => {
  test("output that no prompt asked for is a turn of its own", async () => {
    const thread = await createThread();
    const asked = await play(thread, async ({ say }) => void setTimeout(() => say("The build is done."), 100));
    await asked.ends("completed");
    const start = await firstEvent(thread.events(), "agent_start", ({ kind }) => kind === "agent");
    const next = await play(thread, "Next", { whenBusy: "queue" });
    expect((await new Run(await rig.drover.getTurn(start.turnId)).ends("completed")).text).toBe("The build is done.");
    expect((await next.ends("completed")).text).toBe("Next");
  });

  test("a sub-agent's words and calls are filed under its parent call", async () => {
    const run = await play(await createThread(), async ({ update, say }) => {
      await update("tool_call", { toolCallId: "parent", title: "Delegate", status: "in_progress" });
      await update("subagent_update", { sessionId: "child" });
      await say("Searching", "child");
      await update("tool_call", { toolCallId: "c", title: "Find", kind: "search", status: "completed" }, "child");
      await update("tool_call_update", { toolCallId: "parent", status: "completed" });
      await say("Done");
    });
    expect((await run.ends("completed")).text).toBe("Done");
    expect(run.all("subagent_delta")).toMatchObject([{ parentToolCallId: "parent", delta: "Searching" }]);
    expect(run.calls()[1]).toMatchObject({ toolName: "search", parentToolCallId: "parent" });
  });

  test("each turn costs what it added to the session's total, also in a new process", async () => {
    const thread = await createThread({ offers: RESUMES });
    const report = async ({ update, texts }) => {
      const amount = Number(/[\d.]+/.exec(texts[0]));
      await update("usage_update", { used: 1, size: 10, cost: { amount, currency: "USD" } });
    };
    const cost = async (context) => (await (await play(thread, report, { context })).ends("completed")).usage.costUsd;
    expect([await cost("0.25"), await cost("1")]).toEqual([0.25, 0.75]);
    await crash(thread);
    expect(await cost("1.5")).toBe(0.5);
  });

  test.for([{ maxCostUsd: 1 }, { maxTokens: 1000 }])(
    "a budget of %j fails a turn that reports nothing",
    async (budget) => {
      const run = await play(await createThread(), ({ tell }) => tell("Done."), { budget });
      expect((await run.fails("unsupported")).error.details).toEqual({ limit: Object.keys(budget)[0] });
    },
  );

  test("an agent that ignores a cancel loses its process", async () => {
    const thread = await createThread({ offers: RESUMES });
    const run = await play(thread, async ({ tell }) => tell(process.pid).then(() => new Promise(() => {})));
    await run.first("text_delta");
    await run.turn.interrupt();
    const { text } = await run.ends("interrupted");
    expect(await pid(thread)).not.toBe(Number(text));
  });
});
