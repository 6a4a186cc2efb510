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

test("what must write to a full disk fails with disk_full, whoever meets it first", async () => {
  const disk = await mountSmallDisk(64);
  const { drover } = await startService({ dataDir: `${disk.path}/data`, enter: disk.enter });
  const agent = await drover.createAgent((await startObedientModel("grok")).agent);
  const unstarted = await drover.createAgent((await startObedientModel("loop")).agent);
  const [thread, cold] = [await agent.createThread(), await unstarted.createThread()];
  // SQLite's log keeps the size of its largest commit, so the store then needs no more room for a while.
  await unstarted.update({ instructions: "x".repeat(4_000_000) });
  await unstarted.update({ instructions: null });
  await (await thread.prompt("Hello")).result();

  await disk.fill();
  const failure = { code: "disk_full", message: expect.stringMatching(/^The disk is full \([a-z ]+\)\. Delete/i) };
  const attachments = [{ name: "notes", text: "x".repeat(9000) }];
  for (const [on, options] of [[await agent.createThread()], [thread, { attachments }], [cold]])
    expect((await (await on.prompt("Hello", options)).result()).error).toMatchObject(failure);
  const workspace = await drover.getWorkspace(agent.workspaceId);
  await expect(workspace.writeFile("file", "x".repeat(9000))).rejects.toMatchObject(failure);
  const stopped = await drover.getWorkspace(unstarted.workspaceId);
  // A workspace still starts, so its files can be deleted.
  expect(await stopped.exec("true")).toMatchObject({ exitCode: 0 });

  disk.free();
  expect(await (await cold.prompt("Hello")).result()).toMatchObject({ status: "completed" });
});
