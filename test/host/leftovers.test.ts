import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { Mount } from "../../src/tools/mount.ts";
import { startDrover } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";
import { mcpClient, tool } from "../tools/support.ts";

const paths = ({ files }) => files.map(({ path }) => path);

test("a deleted thread's snapshots go, but not those that another turn goes back to", async () => {
  const { embedded, agent, thread, puppet, begin, exchange } = await startPuppetShow({
    capabilities: { caps: { toolGate: "driver" } },
  });
  const write = async (text, on) => {
    const [turn, input] = await begin("go", {}, on);
    await input.beforeTool();
    const { files } = input.thread.agent.workspace;
    await files.write("file", text);
    // So many go into a pack, which is pruned in another way than loose objects.
    if (text.startsWith("only"))
      await Promise.all(Array.from({ length: 200 }, (_, n) => files.write(`many/${n}`, text + n)));
    if (text === "its last") await files.remove("many");
    input.end();
    await turn.result();
    return turn;
  };
  const doomed = await agent.createThread();
  const first = await write("first", thread);
  await write("seen by a quiet turn", doomed);
  const [quiet] = await exchange("hello", "hi");
  for (const text of ["only the deleted thread's", "its last"]) await write(text, doomed);
  await write("latest", thread);
  // Snapshots that were just taken are spared for as long as their workspace runs.
  await embedded.close();

  const drover = await startDrover({ dataDir: embedded.dataDir, drivers: [puppet.driver], allowUnisolated: true });
  const workspace = await drover.getWorkspace(agent.workspaceId);
  await workspace.listFiles();
  const gitDir = join(drover.dataDir, "workspaces", workspace.id, "homes/.drover/snapshots.git");
  const stored = async () =>
    (await execa("git", ["--git-dir", gitDir, "cat-file", "--batch-all-objects", "--batch"])).stdout;
  expect(await stored()).toContain("only the deleted thread's");
  await (await drover.getThread(doomed.id)).delete();
  await expect.poll(stored).not.toContain("only the deleted thread's");

  await (await drover.getTurn(quiet.id)).restore();
  expect((await workspace.exec("cat file")).stdout).toBe("seen by a quiet turn");
  expect(paths(await workspace.changes())).toEqual(["file"]);
  await (await drover.getTurn(first.id)).restore();
  expect(await workspace.listFiles()).toEqual([]);
});

test("an idle thread's tool mount goes, and its URL brings it back until the thread is deleted", async () => {
  const { thread, agent, begin, exchange } = await startPuppetShow({
    tools: [tool("greet", () => "hello")],
    agent: { tools: ["greet"] },
  });
  const [timers, disposals] = [vi.spyOn(globalThis, "setTimeout"), vi.spyOn(Mount.prototype, Symbol.dispose)];
  onTestFinished(() => void vi.restoreAllMocks());
  const [turn, input] = await begin();
  const [[idleTimeIsUp]] = timers.mock.calls.filter(([, ms]) => ms === 10 * 60_000);
  const { url } = input.thread.tools;
  const client = await mcpClient(url);
  idleTimeIsUp();
  expect(disposals).not.toHaveBeenCalled();
  input.end();
  await turn.result();
  idleTimeIsUp();
  expect(disposals).toHaveBeenCalledOnce();

  const other = await agent.createThread();
  const status = async (address) => (await fetch(address, { method: "POST", body: "{}" })).status;
  expect([await status(url.replace(thread.id, other.id)), await status(`${url}x`)]).toEqual([404, 404]);
  const ownTurn = input.thread.beginTurn();
  expect((await client.callTool({ name: "greet" })).content).toEqual([{ type: "text", text: "hello" }]);
  ownTurn.end({ stopReason: "end_turn" });
  await expect.poll(async () => (await thread.listTurns({ status: "completed" })).items.length).toBe(2);
  expect((await exchange("again", "hi"))[1].thread.tools.url).toBe(url);

  await thread.delete();
  expect(await status(url)).toBe(404);
});
