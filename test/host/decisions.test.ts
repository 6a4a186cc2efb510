import { describe, expect, onTestFinished, test, vi } from "vitest";
import { buildQuestions } from "../../src/driver.ts";
import { collect, firstEvent, startDrover, storedText } from "../support/drover.ts";
import { startPuppetShow, TRANSPORTS } from "../support/puppet.ts";

const exec = (command, toolCallId = command) => ({ toolCallId, toolName: "exec", input: { command } });
const pending = (turn, id?) =>
  firstEvent(turn, "tool_approval_request", (event) => event.status === "pending" && (!id || event.toolCallId === id));
const statuses = async (turn) => (await collect(turn)).filter((event) => event.decisionId).map(({ status }) => status);

describe.each(TRANSPORTS)("%s", (transport) => {
  test("an approval is listed, and answered once, with who answered", async () => {
    const { drover, begin } = await startPuppetShow({ transport });
    const [turn, input] = await begin();
    const outcome = input.approve(exec("rm x"));
    const { decisionId } = await pending(turn);
    expect((await drover.listDecisions({ status: "pending" })).items).toMatchObject([
      { id: decisionId, input: { command: "rm x" } },
    ]);
    expect((await turn.read()).waitingOn).toEqual([decisionId]);

    await drover.decide(decisionId, { approve: false, reason: "keep it", actor: "u1" });
    await expect(drover.decide(decisionId, { approve: true })).rejects.toMatchObject({ code: "decision_settled" });
    expect(await outcome).toEqual({ status: "rejected", reason: "keep it" });
    expect((await drover.getDecision(decisionId)).decidedBy).toBe("u1");
    input.end();
    expect(await statuses(turn)).toEqual(["pending", "rejected"]);
  });

  test("a wrong answer leaves the card open, and a secret reaches only the agent", async () => {
    const { drover, embedded, begin } = await startPuppetShow({ transport });
    const [turn, input] = await begin();
    const outcome = input.ask({
      purpose: "question",
      questions: buildQuestions([{ text: "Password?", secret: true }]),
    });
    const { decisionId } = await firstEvent(turn, "user_input_request");
    await expect(drover.decide(decisionId, { answers: [{ questionId: "q9", text: "x" }] })).rejects.toMatchObject({
      code: "invalid_answer",
    });
    const answers = [{ questionId: "q1", text: "open-sesame" }];
    const reply = await drover.decide(decisionId, { answers });
    expect(await outcome).toEqual({ status: "submitted", answers });
    input.end();

    expect(JSON.stringify([reply, await collect(turn), await turn.result()])).not.toContain("open-sesame");
    expect((await storedText(embedded.dataDir)).includes("open-sesame")).toBe(false);
  });
});

test("a card expires, and waiting for it is no silence", async () => {
  const { begin, drover, agent, exchange } = await startPuppetShow();
  await exchange("start the workspace", "done");
  await agent.update({ timeouts: { decisionMs: 900, silenceMs: 400 } });
  const [turn, input] = await begin();
  expect((await input.approve(exec("rm x"))).status).toBe("expired");
  input.end();
  expect((await turn.result()).status).toBe("completed");
  await expect(drover.decide((await pending(turn)).decisionId, { approve: true })).rejects.toThrow(/already expired/);
});

test.each(["interrupt", "withdrawal", "end", "failure"])("a card is cancelled by the turn's %s", async (cause) => {
  const { begin } = await startPuppetShow();
  const [turn, input] = await begin();
  const withdraw = new AbortController();
  const outcome = input.approve(exec("rm x"), { signal: withdraw.signal });
  await pending(turn);
  await {
    interrupt: turn.interrupt,
    withdrawal: () => withdraw.abort(),
    end: input.end,
    failure: () => input.fail("died"),
  }[cause]();
  expect((await outcome).status).toBe("cancelled");
  input.end();
  expect(await statuses(turn)).toEqual(["pending", "cancelled"]);
});

test("rules answer and leave a record; what they leave open is refused where nobody can be asked", async () => {
  const approvals = [{ command: "git status", decision: "allow" }];
  const { begin, drover } = await startPuppetShow({ agent: { approvals } });
  const [, input] = await begin("go", { canAsk: false });
  expect((await input.approve(exec("git status"))).status).toBe("approved");
  expect((await input.approve(exec("git status; rm -rf x"))).status).toBe("rejected");
  expect((await drover.listDecisions()).items.map(({ decidedBy }) => decidedBy)).toEqual([
    "drover:rule",
    "drover:system",
  ]);
});

test("a grant covers the same command in its own thread", async () => {
  const { begin, drover, agent } = await startPuppetShow();
  const [turn, input] = await begin();
  const first = input.approve(exec("make"));
  await drover.decide((await pending(turn)).decisionId, { optionId: "allow_thread" });
  await first;
  expect((await input.approve(exec("make", "again"))).status).toBe("approved");
  void input.approve(exec("make clean"));
  expect(await pending(turn, "make clean")).toBeDefined();

  const [otherTurn, other] = await begin("go", {}, await agent.createThread());
  void other.approve(exec("make"));
  expect(await pending(otherTurn)).toBeDefined();
});

test("background work can ask between turns", async () => {
  const { exchange, drover, thread } = await startPuppetShow();
  const [turn, input] = await exchange("go", "started");
  const outcome = input.thread.late(turn.id).approve(exec("deploy"));
  await drover.decide((await pending(thread.events())).decisionId, { approve: true });
  expect((await outcome).status).toBe("approved");
});

test("a suspended turn's maxSeconds runs on over a restart", async () => {
  const { embedded, begin, puppet } = await startPuppetShow();
  const [turn, input] = await begin("go", { budget: { maxSeconds: 3600 } });
  input.end({ stopReason: "suspended", request: { kind: "approval", call: exec("rm x") }, checkpoint: {} });
  await pending(turn);
  await embedded.close();

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_601_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const reopened = await startDrover({ dataDir: embedded.dataDir, drivers: [puppet.driver], allowUnisolated: true });
  const { error, waitingOn } = await (await reopened.getTurn(turn.id)).result();
  expect([error, waitingOn]).toMatchObject([{ code: "budget_exceeded", details: { limit: "maxSeconds" } }, []]);
});

test("a suspended turn outlives a restart, and the answer resumes it", async () => {
  const { embedded, begin, puppet } = await startPuppetShow();
  const [turn, input] = await begin();
  input.emit({ type: "tool_call_start", ...exec("rm x") });
  input.end({ stopReason: "suspended", request: { kind: "approval", call: exec("rm x") }, checkpoint: { round: 2 } });
  const { decisionId } = await pending(turn);
  await embedded.close();

  const reopened = await startDrover({ dataDir: embedded.dataDir, drivers: [puppet.driver], allowUnisolated: true });
  await reopened.decide(decisionId, { optionId: "allow_thread" });
  const resumed = await puppet.next();
  expect(resumed).toMatchObject({ checkpoint: { round: 2 }, outcome: { status: "approved" } });
  resumed.emit({ type: "tool_call_end", toolCallId: "rm x", toolName: "exec", status: "completed" });
  resumed.end();
  expect((await collect(await reopened.getTurn(turn.id))).map(({ type, status }) => status ?? type)).toEqual([
    "agent_start",
    "tool_call_start",
    "pending",
    "approved",
    "completed",
    "completed",
  ]);
});
