import { HttpAgent } from "@ag-ui/client";
import { expect, test } from "vitest";
import { agUiResponse } from "../../src/adapters/index.ts";
import { Failure } from "../../src/index.ts";
import { startPuppetShow } from "../support/puppet.ts";

const exec = { toolCallId: "a", toolName: "exec", input: { command: "rm a" } };

async function startRun(parameters = {}) {
  const show = await startPuppetShow({ transport: "http" });
  const { token } = await show.drover.createToken({ threadId: show.thread.id });
  const client = new HttpAgent({
    url: `${show.url}/v1/threads/${show.thread.id}/ag-ui`,
    headers: { authorization: `Bearer ${token}` },
    initialMessages: [{ id: "u", role: "user", content: "go" }],
  });
  /** Resolves to the run's last event. */
  const run = async (given) => {
    const events = [];
    await client.runAgent(given, { onEvent: ({ event }) => void events.push(event) });
    return events.at(-1);
  };
  const ran = run(parameters);
  return { ...show, client, run, ran, agent: await show.puppet.next() };
}

test("a turn is a run, with its context, reasoning, text, calls and plan", async () => {
  const { client, ran, agent } = await startRun({ context: [{ description: "Page", value: "Checkout" }] });
  expect(agent.context).toContain("## Page\n\nCheckout");
  agent.emit({ type: "reasoning_delta", delta: "Hm" });
  agent.say("Looking");
  agent.emit({ type: "tool_call_start", ...exec });
  agent.emit({ type: "tool_call_progress", ...exec, progress: "o" });
  agent.emit({ type: "tool_call_end", ...exec, status: "completed", result: { stdout: "ok" } });
  agent.emit({ type: "plan_update", steps: [{ text: "Look", status: "completed" }] });
  agent.emit({ type: "usage_update", usage: { inputTokens: 3, outputTokens: 4 } });
  agent.say("Done");
  agent.end();
  expect(await ran).toMatchObject({ type: "RUN_FINISHED", outcome: { type: "success" }, usage: [{ outputTokens: 4 }] });
  expect(client.messages).toMatchObject([
    { role: "user" },
    { role: "reasoning", content: "Hm" },
    { role: "assistant", content: "Looking" },
    { role: "assistant", toolCalls: [{ function: { name: "exec", arguments: '{"command":"rm a"}' } }] },
    { role: "tool", content: '{"status":"completed","result":{"stdout":"ok"}}' },
    { role: "activity", content: { steps: [{ text: "Look" }] } },
    { role: "assistant", content: "Done" },
  ]);
});

test("approvals and questions are interrupts, and a resumed run repeats nothing", async () => {
  const { client, run, ran, agent } = await startRun();
  agent.say("Before");
  const approval = agent.approve(exec);
  const [asked] = (await ran).outcome.interrupts;
  expect(asked).toMatchObject({
    reason: "tool_call",
    message: "Run rm a",
    toolCallId: client.messages[2].toolCalls[0].id,
  });

  const second = run({ resume: [{ interruptId: asked.id, status: "resolved", payload: { approved: true } }] });
  expect(await approval).toMatchObject({ status: "approved" });
  const question = agent.ask({ purpose: "question", questions: [{ id: "q1", text: "How many?", kind: "number" }] });
  const [{ id, message }] = (await second).outcome.interrupts;
  expect(message).toBe("How many?");

  const third = run({
    resume: [{ interruptId: id, status: "resolved", payload: { answers: [{ questionId: "q1", value: 2 }] } }],
  });
  expect(await question).toMatchObject({ answers: [{ value: 2 }] });
  const refused = agent.approve({ ...exec, toolCallId: "b" });
  const fourth = run({ resume: [{ interruptId: (await third).outcome.interrupts[0].id, status: "cancelled" }] });
  expect(await refused).toMatchObject({ status: "rejected" });
  agent.say("After");
  agent.end();
  await fourth;
  expect(client.messages.flatMap(({ content }) => content || [])).toEqual(["go", "Before", "After"]);
});

test("a failed turn is an error, and a stopped one is cancelled", async () => {
  const { client, run, ran, agent, puppet, drover, thread } = await startRun();
  agent.say("Half");
  agent.fail(new Failure("rate_limited", "Slow down"));
  expect(await ran).toMatchObject({ type: "RUN_ERROR", code: "rate_limited", message: "Slow down" });
  client.addMessage({ id: "v", role: "user", content: [{ type: "text", text: "again" }] });
  const again = run();
  expect((await puppet.next()).prompt).toBe("again");
  await drover.call("interruptTurn", { id: (await drover.getThread(thread.id)).activeTurnId });
  expect(await again).toMatchObject({ outcome: { type: "cancelled" } });
});

test.each([
  [{}, /threadId: is required/],
  [{ threadId: "t", runId: "r", messages: [] }, /last message/],
  [
    { threadId: "t", runId: "r", messages: [], resume: [{ interruptId: "x", status: "resolved", payload: "yes" }] },
    /payload/,
  ],
])("refuses %j", async (body, message) => {
  const { drover, thread } = await startPuppetShow();
  await expect(agUiResponse(drover, { threadId: thread.id, body })).rejects.toThrow(message);
});
