import { expect, onTestFinished, test, vi } from "vitest";
import { Table } from "../../src/store/table.ts";
import { firstEvent } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";

const MIB = 2 ** 20;

test("large prompts are listed, streamed and forked a few at a time, and none is lost", async () => {
  const { drover, thread, exchange } = await startPuppetShow();
  const sizes = [5 * MIB, 1.5 * MIB, 1.5 * MIB, 1.5 * MIB, 10];
  for (const size of sizes) await exchange("x".repeat(size), "ok");

  const pages = [];
  for (let page = {}; pages.length === 0 || page.nextCursor; pages.push(page.items.map(({ prompt }) => prompt.length)))
    page = await thread.listTurns({ limit: 200, cursor: page.nextCursor });
  expect(pages).toEqual([sizes.slice(0, 1), sizes.slice(1, 3), sizes.slice(3)]);

  const reads = vi.spyOn(Table.prototype, "all");
  onTestFinished(() => reads.mockRestore());
  const fork = await thread.fork();
  expect(reads.mock.settledResults.flatMap(({ value }) => value).filter(({ request }) => request)).toHaveLength(0);

  const streamed = [];
  await firstEvent(fork.events(), "agent_start", ({ prompt }) => streamed.push(prompt.length) === sizes.length);
  expect(streamed).toEqual(sizes);
  expect(await drover.getThread(fork.id)).toMatchObject({ lastEventId: 3 * sizes.length });
});

test.skipIf(process.env.TEST_STORE)("the steers that wait for one turn may weigh 32 MiB", async () => {
  const { begin } = await startPuppetShow();
  const [turn] = await begin();
  for (let count = 0; count < 4; count += 1) await turn.steer("x".repeat(8 * MIB));
  await expect(turn.steer("more")).rejects.toMatchObject({
    code: "thread_busy",
    message: expect.stringContaining("32 MiB"),
  });
});
