import { text as readText } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { deferred, Failure } from "../../src/driver.ts";
import { collect, firstEvent, startDrover } from "../support/drover.ts";
import { startPuppetShow, TRANSPORTS } from "../support/puppet.ts";

const call = { toolCallId: "c1", toolName: "exec" };
const types = (events) => events.map(({ type }) => type);

describe.each(TRANSPORTS)("%s", (transport) => {
  test("any text is stored unchanged, and a later read gives what the live stream gave", async () => {
    const odd = "nul\u0000 lone\ud800 雪\r\n\u2028data: x\n\n";
    const { begin } = await startPuppetShow({ transport });
    const [turn, input] = await begin(odd, { actor: "u1" });
    const live = collect(turn);
    input.say(odd);
    input.emit({ type: "usage_update", usage: { inputTokens: 3, outputTokens: 1 } });
    input.end();

    expect(await live).toStrictEqual(await collect(turn));
    expect(types(await live)).toEqual(["agent_start", "text_delta", "usage_update", "agent_end"]);
    expect(await turn.result()).toMatchObject({
      status: "completed",
      prompt: odd,
      text: odd,
      usage: { inputTokens: 3 },
    });
    expect(await collect(turn.events({ after: 4 }))).toEqual([]);
  });

  test("a busy thread rejects or queues, and its queue can be listed and cancelled", async () => {
    const { thread, begin, puppet } = await startPuppetShow({ transport });
    const [, first] = await begin("one");
    await expect(thread.prompt("two")).rejects.toMatchObject({ name: "Failure", code: "thread_busy" });
    const cancelled = await thread.prompt("two", { whenBusy: "queue" });
    await thread.prompt("three", { whenBusy: "queue" });
    expect((await thread.listTurns({ status: "queued" })).items.map(({ prompt }) => prompt)).toEqual(["two", "three"]);
    expect((await cancelled.interrupt()).status).toBe("interrupted");
    expect(types(await collect(cancelled))).toEqual(["agent_start", "agent_end"]);
    first.end();
    expect((await puppet.next()).prompt).toBe("three");
  });

  test("a steer stands where it was consumed; one that was not becomes a turn, which its sender follows", async () => {
    const { thread, begin, puppet, drover } = await startPuppetShow({ transport });
    const [turn, input] = await begin();
    input.say("before");
    const taken = await turn.steer("left", { actor: "u2" });
    const refused = deferred();
    input.steering.open(async (steer) => (steer.text === "left" ? steer.consumed() : refused.resolve()));
    const joined = await thread.prompt("right", { whenBusy: "steer" });
    await refused.promise;
    expect((await drover.call("getSteer", { id: taken.id })).status).toBe("accepted");
    input.say("after");
    input.end();

    const next = await puppet.next();
    next.say(`answer to ${next.prompt}`);
    next.end();
    expect((await joined.result()).text).toBe("answer to right");
    expect((await turn.result()).messages.map(({ content }) => content[0].text)).toEqual([
      "go",
      "before",
      "left",
      "after",
    ]);
    expect(await firstEvent(turn, "steer_returned")).toMatchObject({
      steerId: joined.steerId,
      queuedTurnId: next.turnId,
    });
    await expect(turn.steer("late")).rejects.toMatchObject({ code: "turn_not_running" });
  });

  test("output is checked against its schema", async () => {
    const { begin } = await startPuppetShow({ transport });
    const answer = async (text) => {
      const [turn, input] = await begin("count", { outputSchema: z.object({ n: z.number().refine((n) => n !== 13) }) });
      input.end({ text });
      return turn.result();
    };
    expect((await answer('{"n":1}')).output).toEqual({ n: 1 });
    for (const wrong of ['{"n":"1"}', '{"n":13}', "no"])
      expect((await answer(wrong)).error.code).toBe("output_invalid");
  });
});

test("of twenty prompts at once, one takes the slot", async () => {
  const { thread } = await startPuppetShow();
  const tries = await Promise.allSettled(Array.from({ length: 20 }, () => thread.prompt("me")));
  expect(tries.filter(({ status }) => status === "fulfilled")).toHaveLength(1);
});

test("a failure keeps the partial transcript, closes its calls, and shows no secret", async () => {
  const { begin } = await startPuppetShow();
  const [turn, input] = await begin();
  input.say("so far");
  input.emit({ type: "tool_call_start", ...call, input: {} });
  input.fail(new Error("bad key sk-0123456789abcdef"));
  expect(await turn.result()).toMatchObject({
    text: "so far",
    error: { code: "runtime_error", message: "bad key [redacted]" },
  });
  expect((await firstEvent(turn, "tool_call_end")).status).toBe("cancelled");
});

test("a call that outlasts its turn is backgrounded, and its result is filed under it", async () => {
  const { thread, begin } = await startPuppetShow();
  const [turn, input] = await begin();
  input.emit({ type: "tool_call_start", ...call, input: {} });
  input.end();
  expect((await firstEvent(turn, "tool_call_end")).status).toBe("backgrounded");
  await turn.result();
  const late = input.thread.late(turn.id);
  late.emit({ type: "text_delta", delta: "no part of the answer" });
  late.emit({ type: "tool_call_end", ...call, status: "completed", result: "done" });
  expect((await firstEvent(thread.events(), "tool_call_late_result")).turnId).toBe(turn.id);
  expect(await turn.read()).toMatchObject({ text: "", messages: [{}, {}, { content: [{ result: "done" }] }] });
});

test("a turn that the agent begins is its own, and holds the slot", async () => {
  const { thread, exchange, puppet, drover } = await startPuppetShow();
  const [, input] = await exchange("one", "first");
  const own = input.thread.beginTurn();
  own.emit({ type: "text_delta", delta: "the build finished" });
  await firstEvent(thread.events(), "agent_start", ({ kind }) => kind === "agent");
  await thread.prompt("two", { whenBusy: "steer" });
  own.end({ stopReason: "end_turn" });
  expect((await puppet.next()).prompt).toBe("two");
  expect(await (await drover.getTurn(own.turnId)).result()).toMatchObject({
    kind: "agent",
    text: "the build finished",
  });
});

test("lost history is retold to a new session, or fails the turn on request", async () => {
  const { begin, exchange, puppet } = await startPuppetShow();
  await exchange("my name is Kim", "noted", { state: { session: "old" } });
  const [strict, refused] = await begin("who am I?", { onHistoryLost: "fail" });
  refused.fail(new Failure("history_lost", "no such session"));
  expect((await strict.result()).error.code).toBe("history_lost");

  const [turn, first] = await begin("who am I?", { context: "today" });
  expect([first.thread.state, first.context]).toEqual([{ session: "old" }, "today"]);
  first.fail(new Failure("history_lost", "no such session"));
  const second = await puppet.next();
  expect(second.thread.state).toEqual({});
  expect(second.context).toMatch(/my name is Kim.*noted.*today$/s);
  second.end();
  expect((await turn.result()).notices).toMatchObject([{ code: "native_history_lost" }]);
});

test("a fresh session gets neither state nor history", async () => {
  const { begin, exchange } = await startPuppetShow();
  await exchange("secret", "noted", { state: { session: "old" } });
  const [, input] = await begin("hello", { freshSession: true });
  expect([input.thread.state, input.context]).toEqual([{}, undefined]);
});

test("attachments are put into the workspace and named in the context", async () => {
  const { begin, thread } = await startPuppetShow();
  await expect(thread.prompt("x", { attachments: [{ name: "../a", text: "" }] })).rejects.toThrow(/attachments/);
  const [, input] = await begin("read", { attachments: [{ name: "é b.txt", base64: btoa("hello") }] });
  const path = JSON.parse(/"(.*)"/.exec(input.context)[0]);
  expect(await readText(await input.thread.agent.workspace.files.read(path))).toBe("hello");
});

test.each([
  [{ budget: { maxTokens: 10 } }, "budget_exceeded"],
  [{ budget: { maxSeconds: 0.2 } }, "budget_exceeded"],
  [{ timeouts: { silenceMs: 200 } }, "runtime_stalled"],
])("%j stops a turn", async (agent, code) => {
  const { thread, puppet } = await startPuppetShow({ agent });
  const turn = await thread.prompt("go");
  void puppet.next().then((input) => input.emit({ type: "usage_update", usage: { inputTokens: 8, outputTokens: 3 } }));
  expect(await turn.result()).toMatchObject({ status: "failed", error: { code } });
});

test("a guard sees prompts and steers before they are stored", async () => {
  const guards = { polite: ({ text }) => (text.includes("!") ? { reject: "No shouting." } : undefined) };
  const { thread, begin } = await startPuppetShow({ guards, agent: { guards: ["polite"] } });
  await expect(thread.prompt("go!")).rejects.toMatchObject({ code: "input_rejected", message: "No shouting." });
  expect((await thread.listTurns()).items).toEqual([]);
  const [turn] = await begin();
  await expect(turn.steer("now!")).rejects.toMatchObject({ code: "input_rejected" });
});

test("closing interrupts what runs, and the next start takes up the queue", async () => {
  const { embedded, thread, begin, puppet } = await startPuppetShow();
  const [running, input] = await begin();
  input.say("partial");
  await thread.prompt("queued", { whenBusy: "queue" });
  await embedded.close();
  await expect(thread.prompt("x")).rejects.toMatchObject({ code: "closed" });

  const reopened = await startDrover({ dataDir: embedded.dataDir, drivers: [puppet.driver], allowUnisolated: true });
  expect(await reopened.call("getTurn", { id: running.id })).toMatchObject({ status: "interrupted", text: "partial" });
  expect((await puppet.next()).prompt).toBe("queued");
});
