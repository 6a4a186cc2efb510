import { expect, test } from "vitest";
import { collect, firstEvent } from "../support/drover.ts";
import { startObedientModel } from "../support/obedient-model.ts";
import { exhaustStore, startService } from "./support/service.ts";
import { mountSmallDisk } from "./support/small-disk.ts";

test("on a full disk, writes are refused as such, reads work, and nothing acknowledged is lost", async () => {
  const disk = await mountSmallDisk(32);
  const service = await startService({ dataDir: `${disk.path}/data`, enter: disk.enter });
  const { drover } = service;
  const model = await startObedientModel("loop");
  const thread = await (await drover.createAgent(model.agent)).createThread();
  const turn = await thread.prompt("HOLD");
  await firstEvent(turn, "text_delta");

  await disk.fill();
  expect(await exhaustStore(service, thread.id)).toMatchObject({ status: 503, code: "store_unavailable" });
  expect(await turn.read()).toMatchObject({ status: "running", text: "Begun. " });
  const { metadata } = await drover.getThread(thread.id);
  model.release();
  const retried = thread.prompt("Hello", { whenBusy: "queue" });
  await expect.poll(service.log, { timeout: 30_000 }).toContain("The store refused a write");
  disk.free();
  expect(await (await retried).result()).toMatchObject({ status: "completed" });
  const shown = await collect(turn);
  expect((await turn.read()).text).toBe("Begun. Done.");

  const other = await drover.call("createThread", { agentId: thread.agentId });
  await disk.fill();
  await exhaustStore(service, other.id);
  await service.stop();
  disk.free();
  await service.start();
  expect(await collect(turn)).toEqual(shown);
  expect((await drover.getThread(thread.id)).metadata).toEqual(metadata);
  expect((await thread.listTurns()).items).toHaveLength(2);
});
