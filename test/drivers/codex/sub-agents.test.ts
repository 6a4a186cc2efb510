import { expect, test } from "vitest";
import { gate } from "../../../src/testing/conformance/play.ts";
import { firstEvent } from "../../support/drover.ts";
import { fakeCodex } from "./fake-codex.ts";
import { calls, finish, useCodex } from "./support.ts";

const rig = useCodex();
const { play, run } = rig;

const activity = (kind) => ({
  item: { type: "subAgentActivity", id: kind, kind, agentThreadId: "child", agentPath: "/root/k" },
});

test("a sub-agent that the model has closed does not keep its thread from being reopened", async () => {
  const agent = await rig.agent();
  const thread = await agent.createThread();
  const close = ({ toolResults: [spawned] }) => ({
    toolCalls: [{ namespace: "multi_agent_v1", name: "close_agent", input: { target: JSON.parse(spawned).agent_id } }],
  });
  const first = await run(thread, play(calls.subagent(play(gate().step).prompt), close));
  expect(first.ofType("tool_call_end").find(({ toolName }) => toolName === "agent").status).toBe("cancelled");
  await agent.update({ instructions: "Be brief." });
  expect(await run(thread, play("Brief."))).toMatchObject({ status: "completed", text: "Brief." });
});

test("more work for a sub-agent belongs to the turn that gives it, though it starts before it is named", async () => {
  const codex = fakeCodex();
  const thread = await (await rig.agent()).createThread();
  const first = await thread.prompt("A");
  const [a, before] = [await codex.accept("a"), codex.turn("k1", "child")];
  a.notify("item/completed", activity("started"));
  before.start();
  before.end();
  a.end();
  await first.result();

  const second = await thread.prompt("B");
  const [b, again] = [await codex.accept("b"), codex.turn("k2", "child")];
  again.start();
  b.notify("item/completed", activity("interacted"));
  again.say("Again");
  await firstEvent(thread.events(), "subagent_delta");
  again.end();
  b.end();
  expect((await finish(second)).ofType("tool_call_end")).toMatchObject([{ result: { content: "Again" } }]);
});

test("a sub-agent whose start is reported only after the interrupt is stopped all the same", async () => {
  const codex = fakeCodex();
  const turn = await (await (await rig.agent()).createThread()).prompt("A");
  const parent = await codex.accept("a");
  const interrupted = turn.interrupt();
  const first = await codex.next("turn/interrupt");
  parent.notify("item/completed", activity("started"));
  first.reply();
  parent.end("interrupted");
  await interrupted;

  codex.turn("k", "child").start();
  expect((await codex.next("turn/interrupt")).params).toEqual({ threadId: "child", turnId: "k" });
  expect((await finish(turn)).ofType("tool_call_end")).toMatchObject([{ toolName: "agent", status: "cancelled" }]);
});
