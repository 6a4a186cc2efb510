import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { deferred } from "../../src/driver.ts";
import { firstEvent, startDrover, storedText } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";

const CALL = { toolCallId: "c", toolName: "exec", input: { command: "x" } };

test("a turn ends whatever figures its runtime reports", async () => {
  const { drover, begin } = await startPuppetShow();
  const [turn, input] = await begin();
  const usage = { inputTokens: 1.5, outputTokens: 1e30, reasoningTokens: -1, costUsd: Number.NaN };
  input.emit({ type: "usage_update", usage });
  input.end();
  const spent = { inputTokens: 2, outputTokens: 1e12, reasoningTokens: 0, costUsd: 0 };
  expect([(await turn.result()).usage, ...(await drover.usage())]).toMatchObject([spent, spent]);
});

test("late output is stored in the order in which it came", async () => {
  const { thread, exchange } = await startPuppetShow();
  const [turn, input] = await exchange("go", "done");
  const names = Array.from({ length: 100 }, (_, index) => String(index));
  for (const name of names) {
    input.thread.late(turn.id).emit({ type: "runtime_event", name, data: null });
    await setImmediate();
  }
  const stored = [];
  await firstEvent(thread.events(), "runtime_event", ({ name }) => stored.push(name) === names.length);
  expect(stored).toEqual(names);
});

test("a change that is made while a guard thinks holds for the turn", async () => {
  const [asked, verdict] = [deferred(), deferred()];
  const slow = () => {
    asked.resolve();
    return verdict.promise;
  };
  const { agent, thread, puppet } = await startPuppetShow({
    guards: { slow },
    agent: { guards: ["slow"], apiKey: "old" },
  });
  const prompted = thread.prompt("go");
  await asked.promise;
  await agent.update({ apiKey: "new" });
  verdict.resolve(true);
  await prompted;
  expect(await (await puppet.next()).thread.agent.credential.reveal()).toBe("new");
});

test("a suspended turn that is answered during the close goes on at the next start", async () => {
  const { embedded, begin } = await startPuppetShow();
  const [turn, input] = await begin();
  const [stopping, stopped] = [deferred(), deferred()];
  const stop = () => {
    stopping.resolve();
    return stopped.promise;
  };
  const start = (scope) => scope.spawn({ command: "sleep", args: ["600"] });
  await input.thread.agent.processes.lease({ key: { name: "cli" }, start, stop });
  input.end({ stopReason: "suspended", request: { kind: "approval", call: CALL }, checkpoint: {} });
  const { decisionId } = await firstEvent(turn, "tool_approval_request");
  const closed = embedded.close();
  await stopping.promise;
  await embedded.decide(decisionId, { approve: true });
  await firstEvent(turn, "tool_approval_request", ({ status }) => status === "approved");
  stopped.resolve();
  await closed;

  const { puppet: next, drover } = await startPuppetShow({ dataDir: embedded.dataDir });
  expect(await drover.call("getTurn", { id: turn.id })).toMatchObject({ status: "running" });
  expect(await next.next()).toMatchObject({ outcome: { status: "approved" } });
});

test("a guess at a request cannot be checked against the store", async () => {
  const { embedded } = await startPuppetShow();
  await embedded.createCredential({ apiKey: "1234" }, { idempotencyKey: "k" });
  const guess = createHash("sha256").update('{"apiKey":"1234"}').digest("base64url");
  expect(await storedText(embedded.dataDir)).not.toContain(guess);
});

test.for([
  { retentionDays: -1 },
  { maxTurnsPerOwner: 1.5 },
  { encryptionKey: "" },
  { allowUnisolated: "false" },
  { processes: { maxProcesses: 0 } },
  { outputLimit: { maxBytes: 10 } },
])("%o is refused", async (options) => {
  await expect(startDrover(options)).rejects.toThrow(Object.keys(options)[0]);
});
