import { spawn } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { bundleService } from "../fixtures/bundle.ts";
import { type Rig, SOON, sh, sleeper } from "../support.ts";

export function lifetime(rig: Rig) {
  describe("a workspace", () => {
    test("ends every process when it stops, keeps its files and homes, and is gone when destroyed", async () => {
      const first = await rig.open();
      const left = sleeper();
      await sh(first, `echo a > file; echo b > ~/file; mkdir -p ro/deep; chmod -R a-w ro; setsid ${left.command} &`);
      await expect.poll(left.count, SOON).toBe(1);
      await rig.manager.stop(first.id);
      expect(left.count()).toBe(0);
      await expect(first.spawn({ command: "true" })).rejects.toMatchObject({ code: "workspace_unavailable" });

      const second = await rig.manager.open(first.id, first.spec);
      expect((await sh(second, "cat file ~/file")).stdout).toBe("a\nb");
      await rig.manager.destroy(first.id, first.spec);
      expect(existsSync(join(rig.dataDir, "workspaces", first.id))).toBe(false);
    });

    test("whose bridge dies fails its processes, and starts again on its next use", async () => {
      const directory = rig.seesHost ? rig.directory() : undefined;
      const workspace = await rig.open({ directory });
      const left = sleeper();
      const victim = await workspace.spawn({ command: "sh", args: ["-c", left.command] });
      await expect.poll(left.count, SOON).toBe(1);
      await sh(workspace, "touch made; kill -9 $PPID").catch(() => {});
      expect((await victim.exited).failure).toMatchObject({ code: "workspace_unavailable" });
      expect(await text(victim.stdout)).toBe("");
      expect(left.count()).toBe(0);
      await victim.kill();

      expect((await sh(await rig.manager.open(workspace.id, workspace.spec), "ls")).stdout).toBe("made");
      await rig.manager.destroy(workspace.id, workspace.spec);
      if (directory) expect(readdirSync(directory)).toEqual(["made"]);
    });

    test("leaves no process when the service is killed", async () => {
      const left = sleeper();
      const job = { ...rig.job, script: `setsid ${left.command} & ${left.command}` };
      const service = spawn(process.execPath, [await bundleService(rig.base), JSON.stringify(job)], {
        stdio: "inherit",
      });
      onTestFinished(() => void service.kill("SIGKILL"));
      await expect.poll(left.count, SOON).toBe(2);
      service.kill("SIGKILL");
      await expect.poll(left.count, SOON).toBe(0);
    });
  });
}
