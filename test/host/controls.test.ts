import { writeFile } from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../src/driver.ts";
import { collect, firstEvent, scratchDir } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";

const menu = { defaultId: "ask", modes: ["ask", "edits", "all"].map((id) => ({ id, name: id })) };
const command = (name, kind) => ({ name, kind, description: name });

test("a fork gets the turns up to its anchor, and a session of its own", async () => {
  const fork = vi.fn(async () => ({ session: "copy" }));
  const { thread, exchange, begin } = await startPuppetShow({ capabilities: { fork: { fork } } });
  const [first] = await exchange("one", "1", { state: { session: "source" }, anchor: "a1" });
  await exchange("two", "2", { state: { session: "replaced" }, anchor: "a2" });
  const copy = await thread.fork({ turnId: first.id });

  expect(fork.mock.calls[0][0]).toMatchObject({
    anchor: "a1",
    source: { state: { session: "source" } },
    target: { id: copy.id },
  });
  expect((await copy.listTurns()).items.map(({ text }) => text)).toEqual(["1"]);
  expect(await firstEvent(copy.events(), "text_delta")).toMatchObject({ delta: "1", threadId: copy.id });
  const [turn, input] = await begin("three", {}, copy);
  expect([input.thread.state, input.context]).toEqual([{ session: "copy" }, undefined]);
  expect((await firstEvent(turn, "agent_start")).id).toBe(copy.lastEventId + 1);
});

test("without a forker, a fork starts anew from the transcript, unless the runtime forbids it", async () => {
  const { thread, exchange, begin } = await startPuppetShow();
  await exchange("one", "first answer", { state: { session: "source" } });
  const [, input] = await begin("two", {}, await thread.fork());
  expect([input.thread.state, input.context]).toEqual([{}, expect.stringContaining("first answer")]);

  const strict = await startPuppetShow({ capabilities: { caps: { forkNeedsRuntime: true } } });
  await expect(strict.thread.fork()).rejects.toMatchObject({ code: "unsupported" });
});

test("a latest-only runtime refuses an earlier turn", async () => {
  const capabilities = { caps: { forkLatestOnly: true }, fork: { fork: async () => ({ session: "copy" }) } };
  const { thread, exchange } = await startPuppetShow({ capabilities });
  const [first] = await exchange("one", "1", { state: { session: "source" } });
  const [second] = await exchange("two", "2");
  await expect(thread.fork({ turnId: first.id })).rejects.toMatchObject({ code: "fork_latest_only" });
  expect((await thread.fork({ turnId: second.id })).forkedFrom).toEqual({ threadId: thread.id, turnId: second.id });
});

test("compaction is silent, holds the slot, and can be cancelled", async () => {
  const { thread, exchange, puppet, drover } = await startPuppetShow();
  await expect(thread.compact()).rejects.toMatchObject({ code: "thread_unavailable" });
  await exchange("one", "1", { state: { session: "s" } });
  const compacting = thread.compact();
  const input = await puppet.next();
  await expect(thread.prompt("x")).rejects.toMatchObject({ code: "thread_busy" });
  input.say("summary");
  input.end();
  expect(await compacting).toMatchObject({ status: "completed", messages: [] });
  expect(await collect(await drover.getTurn(input.turnId))).toHaveLength(2);

  const cancel = new AbortController();
  const cancelled = thread.compact({ signal: cancel.signal });
  await puppet.next();
  cancel.abort();
  expect((await cancelled).status).toBe("interrupted");
});

test("the thread's mode beats the agent's, which beats the runtime's", async () => {
  const { thread, agent, begin } = await startPuppetShow({ capabilities: { modes: { menu } } });
  const mode = async () => (await thread.controls()).permissionMode;
  expect(await mode()).toBe("ask");
  await agent.update({ permissionMode: "edits" });
  expect(await mode()).toBe("edits");
  await thread.update({ permissionMode: "all" });
  expect(await mode()).toBe("all");
  await expect(thread.update({ permissionMode: "x" })).rejects.toThrow("Choose one of: ask, edits, all.");

  const [turn, input] = await begin();
  input.emit({ type: "mode_update", permissionMode: "ask" });
  await firstEvent(turn, "mode_update");
  expect(await mode()).toBe("ask");
});

test("plan mode lets no rule allow a change, and takes no goal", async () => {
  const commands = { list: async () => [command("goal", "turn")] };
  const capabilities = { commands, planMode: { offered: async () => true } };
  const { thread, begin } = await startPuppetShow({ capabilities, agent: { approvals: "allow" } });
  await thread.update({ planMode: true });
  await expect(thread.command("goal", "win")).rejects.toMatchObject({ code: "goal_requires_default_mode" });
  const [, input] = await begin();
  const run = async (command) =>
    (await input.approve({ toolCallId: command, toolName: "exec", input: { command } })).status;
  expect([await run("ls"), await run("touch x")]).toEqual(["approved", "rejected"]);
  input.emit({ type: "mode_update", planMode: false });
  expect(await run("touch y")).toBe("approved");
});

test("a read command waits for an idle thread where the driver says so", async () => {
  const order = [];
  const listed = deferred();
  const commands = {
    list: async () => listed.resolve() ?? [command("status", "read")],
    read: async () => ({ text: String(order.push("read")) }),
  };
  const { thread, begin } = await startPuppetShow({
    capabilities: { commands, caps: { readCommandsRequireIdle: true } },
  });
  const [turn, input] = await begin();
  const reading = thread.command("status");
  await listed.promise;
  input.say("still working");
  await firstEvent(turn, "text_delta");
  order.push("turn");
  input.end();
  expect(await reading).toEqual({ kind: "read", text: "2" });
  await expect(thread.command("nope")).rejects.toMatchObject({ code: "command_unavailable" });
});

test("a new thread takes the session that was opened ahead, unless the project's instructions changed", async () => {
  let opened = deferred<string>();
  const standby = { open: async ({ id }) => opened.resolve(id), release: async () => {} };
  const directory = await scratchDir();
  const { agent, exchange } = await startPuppetShow({
    capabilities: { standby },
    agent: { workspace: { backend: "host", directory } },
  });
  await exchange("one", "1");
  const ahead = await opened.promise;
  expect((await agent.createThread()).id).toBe(ahead);

  opened = deferred();
  await exchange("two", "2");
  const stale = await opened.promise;
  await writeFile(`${directory}/AGENTS.md`, "New rules");
  expect((await agent.createThread()).id).not.toBe(stale);
});

test("an agent that stays in use has its standby opened again, so that it is not lost for lying idle", async () => {
  let opened = deferred<string>();
  const standby = { open: async ({ id }) => opened.resolve(id), release: async () => {} };
  const { agent, exchange } = await startPuppetShow({ capabilities: { standby } });
  await exchange("one", "1");
  const ahead = await opened.promise;

  opened = deferred();
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 120_000 });
  onTestFinished(() => void vi.useRealTimers());
  await exchange("two", "2");
  expect(await opened.promise).toBe(ahead);
  expect((await agent.createThread()).id).toBe(ahead);
});
