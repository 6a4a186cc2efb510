import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { scratchDir, startDrover } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";
import { SOON } from "./support.ts";

const paths = ({ files }) => files.map(({ path }) => path);
const gated = { capabilities: { caps: { toolGate: "driver" } } };

async function startShow(options = {}) {
  const show = await startPuppetShow(options);
  const workspace = await show.drover.getWorkspace(show.agent.workspaceId);
  const storage = join(show.embedded.dataDir, "workspaces", workspace.id);
  /** Begins a turn whose tool writes one file. */
  const write = async (name) => {
    const [turn, input] = await show.begin();
    await input.beforeTool();
    await input.thread.agent.workspace.files.write(name, "written\n");
    return [turn, input];
  };
  return { ...show, workspace, storage, write };
}

test("a turn that runs no tool stores nothing, and a restore to before it undoes all that followed", async () => {
  const { exchange, write, workspace } = await startShow(gated);
  await workspace.writeFile("earlier", "");
  const [quiet] = await exchange("hello", "hi");
  await workspace.writeFile("uploaded", "");
  const [turn, input] = await write("made");
  expect(paths(await turn.changes())).toEqual(["made"]);
  await expect(quiet.restore()).rejects.toMatchObject({ code: "conflict" });
  input.end();
  await turn.result();

  expect([await quiet.changes(), await quiet.diff()]).toEqual([{ files: [], skipped: [] }, ""]);
  expect(paths(await quiet.restore())).toEqual(["made", "uploaded"]);
  expect((await workspace.listFiles()).map(({ name }) => name)).toEqual(["earlier"]);
});

test("an interrupted turn has its changes, and so has a fork's copy of it", async () => {
  const { write, thread, drover } = await startShow(gated);
  const [turn] = await write("half-done");
  await turn.interrupt();
  const fork = await thread.fork();
  const [{ id }] = (await drover.call("listTurns", { id: fork.id })).items;
  for (const each of [turn, await drover.getTurn(id)]) expect(paths(await each.changes())).toEqual(["half-done"]);
});

test("Drover's own data is no change, when the project's directory holds it", async () => {
  const directory = await scratchDir();
  const { write, workspace } = await startShow({
    dataDir: join(directory, "data"),
    agent: { workspace: { backend: "host", directory } },
  });
  const [turn, input] = await write("made");
  input.end();
  await turn.result();
  expect(paths(await workspace.restore())).toEqual(["made"]);
  expect(readdirSync(directory)).toEqual(["data"]);
});

test("a turn runs even when its changes cannot be recorded, and they then say why", async () => {
  const { workspace, exchange, storage } = await startShow();
  await workspace.writeFile("file", "");
  await workspace.changes();
  writeFileSync(join(storage, "homes/.drover/snapshots.git/index"), "broken");
  const [turn] = await exchange("hello", "hi");
  expect((await turn.result()).status).toBe("completed");
  for (const asked of [turn.changes(), turn.restore()]) await expect(asked).rejects.toThrow(/not recorded.*index/s);
});

test("at its ttl a workspace lets its turn finish and is removed, and its transcript and diffs stay", async () => {
  const { drover, workspace, storage, write, thread } = await startShow({ transport: "http" });
  const [turn, input] = await write("made");
  const { expiresAt } = await workspace.update({ ttl: 0.001 });
  await expect.poll(() => Date.now() > Date.parse(expiresAt) + 50).toBe(true);
  const queued = await thread.prompt("more", { whenBusy: "queue" });
  input.say("done");
  input.end();
  await expect.poll(() => existsSync(storage), SOON).toBe(false);

  await expect(drover.getWorkspace(workspace.id)).rejects.toMatchObject({ code: "not_found" });
  expect(await turn.result()).toMatchObject({ status: "completed", text: "done" });
  for (const changed of [turn, workspace]) expect(await changed.diff()).toContain("+written\n");
  await expect(turn.restore()).rejects.toMatchObject({ code: "workspace_unavailable" });
  expect((await queued.result()).error.code).toBe("workspace_unavailable");
  expect(existsSync(storage)).toBe(false);

  await workspace.delete();
  for (const gone of [() => workspace.diff(), () => workspace.delete()])
    await expect(gone()).rejects.toMatchObject({ code: "not_found" });
  expect(await turn.diff()).toContain("+written\n");
});

test("a ttl outlasts a restart, and can be cleared", async () => {
  const first = await startDrover();
  const [kept, doomed] = await Promise.all([1, 2].map(() => first.createWorkspace({ backend: "host", ttl: 3600 })));
  expect((await kept.update({ ttl: null })).expiresAt).toBeUndefined();
  await doomed.update({ ttl: 0.3 });
  await first.close();
  const second = await startDrover({ dataDir: first.dataDir });
  await expect.poll(async () => (await second.listWorkspaces()).items.map(({ id }) => id), SOON).toEqual([kept.id]);
});

test("an idle workspace ends a CLI that it keeps warm, but not one that has work", async () => {
  const { drover, begin, workspace } = await startShow({
    agent: { workspace: { backend: "host", idleSeconds: 0.05 } },
  });
  const status = async () => (await drover.getWorkspace(workspace.id)).status;
  const [turn, input] = await begin();
  const start = async (scope) => ({
    hold: scope.hold(),
    cli: await scope.spawn({ command: "sh", args: ["-c", "sleep 0.5; echo; cat"] }),
  });
  const lease = await input.thread.agent.processes.lease({ key: { name: "cli" }, fingerprint: [], start });
  const { hold, cli } = lease.client;
  lease[Symbol.dispose]();
  input.end();
  await turn.result();
  expect((await cli.stdout[Symbol.asyncIterator]().next()).done).toBe(false);
  expect(await status()).toBe("running");
  hold[Symbol.dispose]();
  await expect.poll(status, SOON).toBe("stopped");
});

test("a turn whose workspace died under it still has its changes", async () => {
  const { write, workspace } = await startShow(gated);
  const [turn, input] = await write("made");
  await input.thread.agent.workspace.stop();
  input.fail(new Error("The CLI is gone."));
  await turn.result();
  await workspace.writeFile("later", "");
  expect(paths(await turn.changes())).toEqual(["made"]);
});

test("a command that starts right after a change of settings is not ended by it", async () => {
  const { workspace, begin } = await startShow();
  const [turn, input] = await begin();
  const start = async () => ({});
  const closing = deferred();
  const spec = { key: { name: "cli" }, fingerprint: [], start, stop: () => closing.promise };
  (await input.thread.agent.processes.lease(spec))[Symbol.dispose]();
  input.end();
  await turn.result();
  await workspace.update({ idleSeconds: 100 });
  const events = [];
  for await (const event of workspace.execStream("echo; sleep 0.2")) closing.resolve(events.push(event));
  expect(events.at(-1)).toMatchObject({ exitCode: 0 });
});
