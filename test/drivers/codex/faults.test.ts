import { expect, test } from "vitest";
import { firstEvent } from "../../support/drover.ts";
import { fakeCodex } from "./fake-codex.ts";
import { finish, useCodex } from "./support.ts";

const rig = useCodex();
const pending = ({ status }) => status === "pending";
const command = (status) => ({ item: { type: "commandExecution", id: "c1", command: "make", status } });

/** A thread whose first turn is running on a fake CLI. */
async function running() {
  const codex = fakeCodex();
  const agent = await rig.agent({ approvals: "ask" });
  const thread = await agent.createThread();
  const turn = await thread.prompt("A");
  return { codex, agent, thread, turn, native: await codex.accept("a") };
}

test("an earlier turn's end and output stay out of the next turn, also before that knows its id", async () => {
  const { codex, thread, turn, native } = await running();
  native.notify("item/started", command("inProgress"));
  native.end();
  await turn.result();

  const next = await thread.prompt("B");
  const start = await codex.next("turn/start");
  native.end();
  native.notify("item/completed", command("completed"));
  start.reply();
  const second = codex.turn("b");
  second.start();
  native.end("failed");
  second.say("B's answer");
  second.end();

  const result = await finish(next);
  expect(result).toMatchObject({ status: "completed", text: "B's answer" });
  expect(result.ofType("tool_call_end")).toEqual([]);
  expect((await firstEvent(thread.events(), "tool_call_late_result")).turnId).toBe(turn.id);
});

test("a turn that Codex begins by itself is a turn of its own, and the next prompt gets its own answer", async () => {
  const { codex, thread, turn, native } = await running();
  native.end();
  await turn.result();
  const unprompted = codex.turn("own");
  unprompted.start();
  const { turnId } = await firstEvent(thread.events(), "agent_start", ({ kind }) => kind === "agent");
  const next = await thread.prompt("B", { whenBusy: "queue" });
  unprompted.say("Background news");
  unprompted.end();
  const second = await codex.accept("b");
  second.say("B's answer");
  second.end();

  expect((await next.result()).text).toBe("B's answer");
  expect(await (await rig.drover.getTurn(turnId)).result()).toMatchObject({ kind: "agent", text: "Background news" });
});

test("a sub-agent that speaks before it is named neither ends its parent nor takes its steer", async () => {
  const { codex, turn, native } = await running();
  const child = codex.turn("k", "child");
  const tokens = { totalTokens: 7, inputTokens: 7, outputTokens: 0 };
  child.start();
  child.say("Child's words");
  child.notify("thread/tokenUsage/updated", { tokenUsage: { total: tokens, last: tokens } });
  child.end();
  const item = { type: "subAgentActivity", id: "spawn", kind: "started", agentThreadId: "child", agentPath: "/root/k" };
  native.notify("item/completed", { item });
  await firstEvent(turn, "tool_call_end");
  await turn.steer("More");
  const steer = await codex.next("turn/steer");
  native.end();

  const result = await finish(turn);
  expect(steer.params).toMatchObject({ threadId: "root", expectedTurnId: "a" });
  expect(result).toMatchObject({ status: "completed", text: "", usage: { inputTokens: 7 } });
  expect(result.ofType("subagent_delta")).toMatchObject([{ parentToolCallId: "spawn", delta: "Child's words" }]);
});

test.each([
  ["queued", (steer) => steer.reply()],
  ["refused", (steer) => steer.refuse("no active turn to steer")],
])("a steer that was only %s when the turn ended is handed back", async (_, respond) => {
  const { codex, turn, native } = await running();
  await turn.steer("Too late");
  const steer = await codex.next("turn/steer");
  native.end();
  respond(steer);
  const result = await finish(turn);
  expect([result.ofType("steer_accepted").length, result.ofType("steer_returned").length]).toEqual([0, 1]);
});

test("a steer that is taken in as the turn ends counts once, and still gets a reply", async () => {
  const { codex, turn, native } = await running();
  await turn.steer("Just in time");
  const steer = await codex.next("turn/steer");
  const item = { type: "userMessage", id: "u", clientId: steer.params.clientUserMessageId };
  steer.reply();
  native.notify("item/started", { item });
  native.notify("item/started", { item });
  native.end();
  const second = await codex.accept("b");
  second.say("Heard");
  second.end();

  const result = await finish(turn);
  expect(second.params.input).toEqual([]);
  expect(result.text).toBe("Heard");
  expect(result.ofType("steer_accepted")).toHaveLength(1);
});

test("a final error that nothing follows fails the turn", async () => {
  const { codex, turn, native } = await running();
  native.notify("error", { willRetry: false, error: { message: "Spent.", codexErrorInfo: "usageLimitExceeded" } });
  (await codex.next("turn/interrupt")).refuse("no active turn to interrupt");
  expect(await turn.result()).toMatchObject({ status: "failed", error: { code: "rate_limited", message: "Spent." } });
});

test("a process that won't stop a turn is retired, and the turn ends all the same", async () => {
  const { codex, turn, native } = await running();
  native.say("Partial");
  await firstEvent(turn, "text_delta");
  expect(await turn.interrupt()).toMatchObject({ status: "interrupted", text: "Partial" });
  await codex.scopes[0].gone;
});

test("one command's requests get a card each, and one that Codex withdraws is closed", async () => {
  const { codex, turn, native } = await running();
  const approval = (approvalId) =>
    codex.ask("item/commandExecution/requestApproval", { turnId: "a", itemId: "c1", approvalId, command: approvalId });
  native.notify("item/started", command("inProgress"));
  const [withdrawn, kept] = [approval("first"), approval("second")];
  await firstEvent(turn, "tool_approval_request", ({ toolCallId }) => toolCallId === "first");
  codex.notify("serverRequest/resolved", { requestId: withdrawn.id });
  const closed = await firstEvent(turn, "tool_approval_request", (card) => !pending(card));
  const open = await firstEvent(turn, "tool_approval_request", ({ toolCallId }) => toolCallId === "second");
  await rig.drover.decide(open.decisionId, { approve: true });

  expect(closed).toMatchObject({ toolCallId: "first", status: "cancelled" });
  expect((await withdrawn.response).result).toEqual({ decision: "decline" });
  expect((await kept.response).result).toEqual({ decision: "accept" });
  native.end();
});

test("every request gets a reply, and none that can't be shown is approved", async () => {
  const { codex, native } = await running();
  const replies = await Promise.all(
    [
      codex.ask("item/somethingNew", { turnId: "a" }),
      codex.ask("item/fileChange/requestApproval", { turnId: "other", itemId: "p" }),
      codex.ask("item/fileChange/requestApproval", { threadId: "other", turnId: "a", itemId: "p" }),
      codex.ask("item/fileChange/requestApproval", { turnId: "a", itemId: "never started" }),
    ].map(({ response }) => response),
  );
  expect(replies.map(({ result, error }) => result?.decision ?? error.code)).toEqual([
    -32601,
    -32603,
    -32603,
    "decline",
  ]);
  native.end();
});

test("a secret question is marked as one, and its answer reaches only Codex", async () => {
  const { codex, turn, native } = await running();
  const questions = [{ id: "pin", header: "Bank", question: "PIN?", isSecret: true, options: null }];
  const { response } = codex.ask("item/tool/requestUserInput", { turnId: "a", itemId: "q", questions });
  const { decisionId } = await firstEvent(turn, "user_input_request", pending);
  await rig.drover.decide(decisionId, { answers: [{ questionId: "q1", text: "s3cr3t" }] });
  expect((await response).result).toEqual({ answers: { pin: { answers: ["s3cr3t"] } } });
  native.end();
  expect(JSON.stringify(await finish(turn))).not.toContain("s3cr3t");
});

test("a resume waits for another process's lock, and no other trouble costs the thread its session", async () => {
  const { codex, thread, turn, native } = await running();
  native.end();
  await turn.result();
  await codex.scopes[0].close();

  const troubled = await thread.prompt("B");
  (await codex.next("thread/resume")).refuse("database is locked");
  expect(await troubled.result()).toMatchObject({ status: "failed", notices: [], error: { code: "runtime_error" } });

  const next = await thread.prompt("C");
  (await codex.next("thread/resume")).refuse("thread root already has an active writer");
  const resume = await codex.next("thread/resume");
  resume.reply({ thread: { id: "root" } });
  (await codex.accept("c")).end();
  expect(resume.params.threadId).toBe("root");
  expect(await next.result()).toMatchObject({ status: "completed", notices: [] });
});

test("a catalog that repeats its cursor is an error, not a loop", async () => {
  const codex = fakeCodex();
  Object.assign(codex.replies, { "model/list": { data: [], nextCursor: "again" }, "config/read": { config: {} } });
  await expect((await rig.agent()).models()).rejects.toThrow("repeated a page");
});

test("a turn that Codex cancels by itself is no completion", async () => {
  const { turn, native } = await running();
  native.end("interrupted");
  expect((await turn.result()).status).toBe("interrupted");
});

test("a refusal by the vendor's safeguards is a stop reason, with the vendor's words", async () => {
  const { turn, native } = await running();
  const error = { message: "Flagged.", codexErrorInfo: "cyberPolicy" };
  native.notify("error", { willRetry: false, error });
  native.notify("turn/completed", { turn: { id: "a", status: "failed", error } });
  expect(await turn.result()).toMatchObject({ stopReason: "refusal", notices: [{ message: "Flagged." }] });
});

test("a thread that Codex has unloaded without a word is opened again at once", async () => {
  const { codex, agent, thread, turn, native } = await running();
  native.end();
  await turn.result();
  Object.assign(codex.replies, {
    "thread/unsubscribe": { status: "notLoaded" },
    "thread/resume": { thread: { id: "root" } },
    "thread/inject_items": {},
  });
  await agent.update({ instructions: "New." });
  const next = await thread.prompt("B");
  (await codex.accept("b")).end();
  expect((await next.result()).status).toBe("completed");
});

test("an answer is not lost when Codex starts a turn of its own while the question is open", async () => {
  const { codex, turn, native } = await running();
  native.notify("item/completed", {
    item: { type: "agentMessage", id: "q", text: "", questions: [{ title: "Who?" }] },
  });
  native.end();
  const { decisionId } = await firstEvent(turn, "user_input_request", pending);
  const own = codex.turn("own");
  own.start();
  own.say("News");
  own.end();
  await firstEvent(turn, "text_delta");
  await rig.drover.decide(decisionId, { answers: [{ questionId: "q1", text: "Ada" }] });
  const last = await codex.accept("b");
  last.end();
  expect(last.params.input).toEqual([{ type: "text", text: "Who?\nAda" }]);
  await turn.result();
});
