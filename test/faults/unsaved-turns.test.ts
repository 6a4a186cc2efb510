import { spawnSync } from "node:child_process";
import { symlink } from "node:fs/promises";
import { expect, test } from "vitest";
import { scratchDir } from "../support/drover.ts";
import { startObedientModel } from "../support/obedient-model.ts";
import { startService } from "./support/service.ts";
import { mountSmallDisk } from "./support/small-disk.ts";

test.for(["codex", "claude-code"])("a turn that %s could not save is not lost in silence", async (runtime) => {
  const disk = await mountSmallDisk(64);
  // The store keeps its room.
  const dataDir = await scratchDir();
  await symlink(disk.path, `${dataDir}/workspaces`);
  const service = await startService({ dataDir, enter: disk.enter });
  const thread = await (await service.drover.createAgent((await startObedientModel(runtime)).agent)).createThread();
  const say = async (prompt) => (await thread.prompt(prompt)).result();
  await say("Hello");
  const { workspaceId, id } = await service.drover.getAgent(thread.agentId);
  const home = `${disk.outside}/${workspaceId}/homes/${id}`;
  await expect.poll(() => spawnSync("grep", ["-rqF", "--include=*.jsonl", "Hello.", home]).status).toBe(0);

  await disk.fill();
  expect(await say(`Mind the plums. ${"And more. ".repeat(1000)}`)).toMatchObject({ status: "completed" });
  await service.drover.call("restartAgent", { id });
  disk.free();
  expect(await say("RECALL<plums>.")).toMatchObject({
    text: "I remember.",
    notices: [{ code: "native_history_lost" }],
  });
});
