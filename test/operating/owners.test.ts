import { expect, onTestFinished, test, vi } from "vitest";
import { startPuppetShow } from "../support/puppet.ts";

test("usage totals count each turn once, and outlive forks and deleted threads", async () => {
  const { drover, agent, thread, begin } = await startPuppetShow({ agent: { owner: "ann" } });
  const [turn, input] = await begin();
  input.emit({ type: "usage_update", usage: { inputTokens: 100, outputTokens: 7, costUsd: 0.5 } });
  input.end();
  await turn.result();
  await thread.fork();
  await thread.delete();
  const total = { turns: 1, inputTokens: 100, outputTokens: 7, costUsd: 0.5 };
  expect(await drover.usage({ owner: "ann", by: "agentId" })).toMatchObject([{ agentId: agent.id, ...total }]);
  expect(await drover.usage({ owner: "bo" })).toMatchObject([{ turns: 0 }]);
});

test("an owner at the cap is refused, may still queue, and leaves other owners alone", async () => {
  const { agent, thread, begin, puppet } = await startPuppetShow({ maxTurnsPerOwner: 1, agent: { owner: "ann" } });
  const [, input] = await begin();
  const second = await agent.createThread();
  await expect(second.prompt("x")).rejects.toMatchObject({ code: "limit_reached" });
  const queued = await thread.prompt("later", { whenBusy: "queue" });
  await begin("go", {}, await agent.createThread({ owner: "bo" }));
  input.end();
  (await puppet.next()).end();
  await queued.result();
  expect((await begin("now", {}, second))[1].prompt).toBe("now");
});

test("retention deletes only the threads that were unused for that long", async () => {
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 3 * 24 * 60 * 60_000, shouldAdvanceTime: true });
  const { drover, embedded, agent, thread, exchange } = await startPuppetShow();
  await exchange("old", "x", { on: await agent.createThread() });
  vi.useRealTimers();
  await exchange("recent", "y");
  await drover.close();

  const later = await startPuppetShow({ dataDir: embedded.dataDir, retentionDays: 2 });
  const kept = async () => (await later.drover.listThreads({ agentId: agent.id })).items.map(({ id }) => id);
  await expect.poll(kept, { timeout: 20_000 }).toEqual([thread.id]);
  expect(await later.drover.usage()).toMatchObject([{ turns: 2 }]);
});

test("a deletion with ifUnusedSince spares a thread that was used since", async () => {
  const { drover, agent, thread } = await startPuppetShow();
  const remaining = async (offsetMs) => {
    await drover.call("deleteThread", { id: thread.id, ifUnusedSince: new Date(Date.now() + offsetMs).toISOString() });
    return (await drover.listThreads({ agentId: agent.id })).items.length;
  };
  expect([await remaining(-600_000), await remaining(600_000)]).toEqual([1, 0]);
});
