import { expect, test, vi } from "vitest";
import { gate } from "../../../src/testing/conformance/play.ts";
import { firstEvent } from "../../support/drover.ts";
import { wiretap } from "../../support/wiretap.ts";
import { background, exec, startClaude, waitFor } from "./support.ts";

const backgroundAgent = (prompt) => ({ name: "Agent", input: { prompt, description: "A task" } });
const isWakeUp = ({ prompt, toolResults }) => prompt.includes("<task-notification>") && toolResults.length === 0;

test("a background command's end is filed under its call, and the turn that it wakes is nobody's answer", async () => {
  const wakeUp = gate("It has ", "finished.");
  const claude = await startClaude({ intercept: (request) => (isWakeUp(request) ? wakeUp.step(request) : undefined) });
  const first = await claude.turn([background(`${waitFor("go")}; echo late; exit 2`), "Started."]);
  expect(first.onlyCall().status).toBe("backgrounded");

  await claude.put("go");
  expect(await firstEvent(claude.thread.events(), "tool_call_late_result")).toMatchObject({
    turnId: first.turn.id,
    toolCallId: first.onlyCall().toolCallId,
    status: "failed",
    result: { stdout: "late\n", exitCode: 2 },
  });
  const { turnId } = await firstEvent(claude.thread.events(), "agent_start", ({ kind }) => kind === "agent");
  const next = await claude.start(claude.play("My own answer."), { whenBusy: "queue" });
  wakeUp.open();
  expect(await next.ends("completed")).toMatchObject({ text: "My own answer.", usage: { inputTokens: 100 } });
  const { items } = await claude.thread.listTurns();
  expect(items.find(({ id }) => id === turnId)).toMatchObject({ status: "completed", text: "It has finished." });
});

test("a background sub-agent can ask as its turn ends, and after it", async () => {
  const claude = await startClaude({ approvals: "ask" });
  const [reply, later] = [gate(), gate()];
  const child = claude.play(
    exec("touch one"),
    async (request) => ({ ...later.step(request), toolCalls: [exec("touch two")] }),
    "Did it.",
  );
  const run = await claude.start(claude.play(backgroundAgent(child.prompt), reply.step));
  const one = await run.first("tool_approval_request");
  reply.open();
  await run.first("usage_update", ({ usage }) => usage.costUsd > 0);
  await claude.drover.decide(one.decisionId, { approve: true });
  expect((await run.ends("completed")).text).toBe("Working on it. Finished.");

  later.open();
  const two = await firstEvent(
    claude.thread.events(),
    "tool_approval_request",
    ({ input }) => input.command === "touch two",
  );
  expect(two).toMatchObject({ turnId: run.turn.id, status: "pending" });
  await claude.drover.decide(two.decisionId, { approve: true });
  const end = await firstEvent(claude.thread.events(), "tool_call_late_result", ({ toolName }) => toolName === "agent");
  expect(end).toMatchObject({ turnId: run.turn.id, status: "completed", result: { content: "Did it." } });
  expect(["one", "two"].filter(claude.exists)).toEqual(["one", "two"]);
});

test("an interrupt ends this turn's background commands, spares an earlier turn's, and wakes nothing", async () => {
  const claude = await startClaude();
  await claude.turn([background("exec sleep 1001")]);
  const reply = gate();
  const run = await claude.start(claude.play(background("exec sleep 1002"), reply.step));
  await reply.reached;
  await run.turn.interrupt();
  await run.ends("interrupted");
  expect(run.onlyCall().status).toBe("cancelled");

  const look = await claude.turn([exec("cat /proc/[0-9]*/cmdline | tr '\\0' ' ' | grep -o 'sleep 100[12]' | sort -u")]);
  expect(look.onlyCall().result.stdout).toBe("sleep 1001");
  expect((await claude.thread.listTurns()).items.map(({ kind }) => kind)).toEqual(["prompt", "prompt", "prompt"]);
});

test("background work that a restart of the process ends is reported as cancelled", async () => {
  const claude = await startClaude();
  const first = await claude.turn([background("sleep 1000")]);
  await claude.agent.update({ instructions: "Be brief." });
  expect((await claude.turn(["Brief."])).result.text).toBe("Brief.");
  const late = await firstEvent(claude.thread.events(), "tool_call_late_result");
  expect(late).toMatchObject({ turnId: first.turn.id, status: "cancelled" });
});

test.each(["interrupted", "failed"])("a turn that is %s ends its sub-agents, and wakes nothing", async (status) => {
  const claude = await startClaude();
  const [child, reply] = [gate(), gate()];
  const refuse = () => child.reached.then(() => ({ error: { status: 400 } }));
  const last = status === "failed" ? refuse : reply.step;
  const run = await claude.start(claude.play(backgroundAgent(claude.play(child.step).prompt), last));
  const { signal } = await child.reached;
  if (status === "interrupted") await run.turn.interrupt();
  await run.ends(status);
  await expect.poll(() => signal.aborted).toBe(true);
  await claude.turn();
  expect((await claude.thread.listTurns()).items.map(({ kind }) => kind)).toEqual(["prompt", "prompt"]);
});

test("a sub-agent that goes on when its own command ends can still ask, under its turn", async () => {
  const intercept = (request) =>
    request.headers["x-claude-code-agent-id"] && isWakeUp(request) ? { toolCalls: [exec("touch woken")] } : undefined;
  const claude = await startClaude({ intercept });
  const first = await claude.turn([backgroundAgent(claude.play(background(waitFor("go"))).prompt)]);
  await firstEvent(claude.thread.events(), "agent_end", ({ turnId }) => turnId !== first.turn.id);
  await claude.put("go");
  const card = await firstEvent(
    claude.thread.events(),
    "tool_approval_request",
    ({ input, status }) => input.command === "touch woken" && status === "approved",
  );
  expect(card.turnId).toBe(first.turn.id);
});

test.each(["prompt", "agent"])(
  "where a prompt waits behind the agent's turn, an interrupt of the %s's spares the other",
  async (kind) => {
    const wakeUp = gate();
    let withheld: string[] | undefined;
    const taps = wiretap((line) => (withheld?.push(line) ? [] : [`${line}\n`]));
    const claude = await startClaude({
      intercept: (request) => (isWakeUp(request) && !request.prompt.includes("cue") ? wakeUp.step(request) : undefined),
    });
    await claude.turn([background(waitFor("go"))]);

    // The prompt is sent before the driver has read that the agent is at work.
    withheld = [];
    await claude.put("go");
    await wakeUp.reached;
    const prompt = await claude.start(claude.play("Mine."));
    await vi.waitUntil(() => taps[0].sent.filter(({ type }) => type === "user").length === 2, 30_000);
    for (const line of withheld) taps[0].inject(JSON.parse(line));
    withheld = undefined;
    const { turnId } = await firstEvent(claude.thread.events(), "agent_start", (event) => event.kind === "agent");
    const turns = { prompt: prompt.turn, agent: await claude.drover.getTurn(turnId) };

    expect((await turns[kind].interrupt()).status).toBe("interrupted");
    wakeUp.open();
    const [other, text] = kind === "agent" ? [turns.prompt, "Mine."] : [turns.agent, "Working on it. Finished."];
    expect(await other.result()).toMatchObject({ status: "completed", text });
  },
);
