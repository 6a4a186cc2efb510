import { describe, expect, onTestFinished, test, vi } from "vitest";
import { acp } from "../../../drivers/acp/index.ts";
import type { Agent } from "../../../src/index.ts";
import { liveText } from "../../../src/testing/conformance/grammar.ts";
import type { Run } from "../../../src/testing/conformance/run.ts";
import { startScriptedModel } from "../../../src/testing/index.ts";
import { firstEvent } from "../../support/drover.ts";
import { play, RESUMES, told, useStandIn } from "./support.ts";

const { rig, createAgent, createThread, sent } = useStandIn();

let agent: Agent;
/** A thread on a process that these tests share. */
async function sharedThread() {
  agent ??= await createAgent({ sharedProcess: true, offers: RESUMES });
  return agent.createThread();
}

const echo = async (thread) => (await (await play(thread, "Hello")).ends("completed")).text;
const pending = ({ status }) => status === "pending";

describe("the wire", () => {
  test("noise, a request of an unknown kind and a line of 5 MiB disturb no turn", async () => {
    const run = await play(await sharedThread(), async ({ request, update, tell }) => {
      console.log('Welcome!\nnull\n7\n{"id":1,"level":"info"}');
      await update("tool_call", {
        toolCallId: "c",
        title: "Dump",
        status: "completed",
        rawOutput: "雪".repeat(1.75e6),
      });
      await tell(await request("_no/such_method", {}).catch(({ code }) => code));
    });
    expect([await told(run), run.onlyCall().status]).toEqual([-32601, "completed"]);
    expect((await sent())[0].params.clientInfo.name).toBe("drover");
  });

  test("a turn that the agent cancels by itself is no completion", async () => {
    await (await play(await sharedThread(), async () => ({ stopReason: "cancelled" }))).ends("interrupted");
  });

  test("a request between turns is shown, and can be answered", async () => {
    const thread = await sharedThread();
    await play(thread, async ({ request, tell }) => {
      const options = [{ optionId: "y", name: "Y", kind: "allow_once" }];
      const ask = () => request("session/request_permission", { toolCall: { toolCallId: "c", title: "Go" }, options });
      setTimeout(() => ask().then(tell), 100);
    });
    await rig.drover.decide((await firstEvent(thread.events(), "tool_approval_request")).decisionId, { approve: true });
    expect((await firstEvent(thread.events(), "text_delta")).delta).toContain('"optionId":"y"');
  });

  test.each([-32800, -32004])("the passing error %i on resume loses no history", async (code) => {
    const thread = await createThread({ offers: RESUMES, env: { RESUME_ERROR: String(code) } });
    await (await play(thread, async () => process.exit(1))).fails("process_exited");
    expect((await (await play(thread, "Hello")).fails("runtime_error")).notices).toEqual([]);
  });

  test("a refused key cancels the open card, so the agent can stop and keeps its process", async () => {
    await using model = await startScriptedModel({ apiKey: "right-key", script: () => ({}) });
    const env = { URL: "{{baseUrl}}", KEY: "{{apiKey}}" };
    const thread = await createThread({ env, apiKey: "wrong-key", baseUrl: model.url });
    const run = await play(thread, async ({ request, tell }) => {
      await tell(process.pid);
      const write = (path) => request("fs/write_text_file", { path, content: "" });
      const unanswered = write("/workspace/a").catch(() => {});
      await write("/workspace/b");
      const headers = { "x-api-key": process.env.KEY };
      await fetch(`${process.env.URL}/v1/messages`, { method: "POST", headers, body: "{}" });
      await unanswered;
    });
    const { decisionId } = await run.first("tool_approval_request", ({ input }) => input.path.endsWith("/b"));
    await rig.drover.decide(decisionId, { approve: true });
    await run.fails("auth_required");
    expect(await told(await play(thread, async ({ tell }) => tell(process.pid)))).toBe(Number(liveText(run.events)));
  });
});

describe("threads", () => {
  test("a call that refers to another thread's session does not take its output", async () => {
    const [other, thread] = [await sharedThread(), await sharedThread()];
    await (await play(other, async ({ sessionId }) => void Object.assign(globalThis, { sessionId }))).record;
    const run = await play(thread, async ({ update }) => {
      const content = [{ type: "session", sessionId: globalThis.sessionId }];
      await update("tool_call", { toolCallId: "c", title: "Look", status: "completed", content });
    });
    await run.ends("completed");
    expect(await echo(other)).toBe("Hello");
  });

  test("controls that were asked for just before the first turn leave it running", async () => {
    const thread = await sharedThread();
    const { menu } = acp.modes;
    let run: Run;
    const spy = vi.spyOn(acp.modes, "menu").mockImplementationOnce(async (...args) => {
      run = await play(thread, async ({ say, cancelled }) => say("Working").then(() => cancelled));
      await run.first("text_delta");
      return menu(...args);
    });
    onTestFinished(() => spy.mockRestore());
    expect((await thread.controls()).permissionMode).toBe("ask");
    expect((await sent()).filter(({ method }) => method === "session/close")).toEqual([]);
    await run.turn.interrupt();
  });

  test("a mode that an interrupted turn was still setting does not stay", async () => {
    const thread = await createThread({ env: { STALLS_ON: "plan" } });
    await thread.update({ planMode: true });
    const run = await play(thread, "Hello");
    await vi.waitUntil(async () => (await sent()).some(({ method }) => method === "session/set_mode"), 30_000);
    await run.turn.interrupt();
    await run.ends("interrupted");
    await thread.update({ planMode: false });
    expect(await told(await play(thread, async ({ tell, session }) => tell(session.mode)))).toBe("ask");
  });
});

describe("sub-agents", () => {
  test("one that no call started can ask, and its words stay out of the answer", async () => {
    const run = await play(await sharedThread(), async ({ update, say, request, tell }) => {
      await update("subagent_update", { sessionId: "orphan" });
      await say("Thinking aloud", "orphan");
      const options = [{ optionId: "y", name: "Y", kind: "allow_once" }];
      const toolCall = { toolCallId: "c", title: "Go" };
      await tell(await request("session/request_permission", { sessionId: "orphan", toolCall, options }));
    });
    await rig.drover.decide((await run.first("tool_approval_request", pending)).decisionId, { approve: true });
    expect(await told(run)).toEqual({ outcome: { outcome: "selected", optionId: "y" } });
    expect(liveText(run.events)).not.toContain("aloud");
  });

  test("each is filed under its parent's call, also when a later turn uses it again", async () => {
    const thread = await sharedThread();
    const delegate = async ({ update, say }) => {
      await update("tool_call", { toolCallId: "parent", title: "Delegate", status: "in_progress" });
      for (const sessionId of ["one", "two"]) {
        await update("subagent_update", { sessionId, state: { state: "running" } });
        await say(sessionId, sessionId);
        await update("tool_call", { toolCallId: sessionId, title: "Find", status: "in_progress" }, sessionId);
      }
      for (const toolCallId of ["one", "two", "parent"])
        await update("tool_call_update", { toolCallId, status: "completed" });
    };
    for (const _turn of [1, 2]) {
      const run = await play(thread, delegate);
      await run.ends("completed");
      expect(run.all("subagent_delta").map((event) => event.parentToolCallId)).toEqual(["parent", "parent"]);
    }
  });
});

describe("instructions", () => {
  test("in a prompt are repeated after a refusal, and after the agent has compacted", async () => {
    const thread = await createThread({ instructions: "Be brief." });
    await (await play(thread, async () => ({ stopReason: "refusal" }))).record;
    expect([await echo(thread), await echo(thread)]).toEqual([expect.stringContaining("Be brief."), "Hello"]);
    const compact = async ({ update }) => update("compaction_update", { compactionId: "c", status: "completed" });
    await (await play(thread, compact)).record;
    expect([await echo(thread), await echo(thread)]).toEqual([expect.stringContaining("Be brief."), "Hello"]);
  });

  test("in a system prompt are withdrawn by a prompt", async () => {
    const offers = { sessionCapabilities: { systemPrompt: {}, resume: {}, close: {} } };
    const instructed = await createAgent({ instructions: "Be brief.", offers });
    const thread = await instructed.createThread();
    expect(await echo(thread)).toBe("Hello");
    await instructed.update({ instructions: null });
    expect([await echo(thread), await echo(thread)]).toEqual([expect.stringContaining("no longer apply"), "Hello"]);
  });
});
