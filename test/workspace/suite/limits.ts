import { describe, expect, type TestContext, test } from "vitest";
import { hasCode } from "../../../src/port/errors.ts";
import type { Notice } from "../../../src/port/events.ts";
import type { Workspace } from "../../../src/port/workspace.ts";
import { readIfThere } from "../../../src/workspace/bridge/process-tree.ts";
import type { Limits } from "../../../src/workspace/spec.ts";
import { type Rig, SOON, sh, sleeper } from "../support.ts";

export function limits(rig: Rig) {
  const open = (asked: Limits, { skip }: TestContext) =>
    rig.open({ limits: asked }).catch((error) => {
      if (hasCode(error, "unsupported") && !process.env.DROVER_TEST_ALL) skip(error.message);
      throw error;
    });

  describe.skipIf(rig.defaults?.backend === "kubernetes")("with no limits", () => {
    test("a workspace is ended for memory before the service, and has a bound on its processes", async () => {
      const workspace = await rig.open();
      expect((await sh(workspace, "cat /proc/self/oom_score_adj")).stdout).toBe("1000");
      const bound =
        rig.defaults?.backend === "bubblewrap"
          ? "prlimit --nproc --noheadings --output HARD"
          : "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max";
      const most = Number((await sh(workspace, bound)).stdout);
      expect(most).toBeGreaterThan(1000);
      expect(most).toBeLessThanOrEqual(8192);
    });

    test.runIf(rig.defaults?.backend === "bubblewrap")("each workspace's processes are counted apart", async () => {
      const [workspace, neighbour] = await Promise.all([rig.open(), rig.open()]);
      const start = (count: number) =>
        `prlimit --nproc=60 sh -c 'for n in $(seq ${count}); do sleep 60 >/dev/null 2>&1 & done'`;
      expect((await sh(workspace, start(70))).stderr).toMatch(/fork/i);
      expect(await sh(neighbour, start(20))).toMatchObject({ code: 0, stderr: "" });
      await Promise.all([workspace.stop(), neighbour.stop()]);
    });
  });

  describe("a limit", () => {
    test("on memory ends the process that passes it, says so, and spares the workspace and its neighbours", async (context) => {
      const [workspace, neighbour] = await Promise.all([
        open({ memoryMb: 200 }, context),
        open({ memoryMb: 400 }, context),
      ]);
      expect([await memoryLimitOf(workspace), await memoryLimitOf(neighbour)]).toEqual([200, 400]);
      const notices: Notice[] = [];
      workspace.onNotice((notice) => notices.push(notice));
      const allocate = (mebibytes: number) => `node -e 'Buffer.alloc(${mebibytes} * 2 ** 20, 1)'`;
      expect((await sh(workspace, allocate(400))).failure).toMatchObject({
        code: "out_of_memory",
        message: expect.stringContaining("200 MiB"),
      });
      await expect.poll(() => notices, SOON).toMatchObject([{ code: "out_of_memory" }]);
      expect((await sh(workspace, allocate(20))).code).toBe(0);
      expect((await sh(workspace, "kill -9 $$")).failure).toBeUndefined();
      expect((await sh(neighbour, allocate(250))).code).toBe(0);
    });

    test("on CPU slows a busy loop", async (context) => {
      const workspace = await open({ cpus: 0.2 }, context);
      const spin = `const [began, used] = [Date.now(), process.cpuUsage()]; while (Date.now() < began + 1000);
        Object.values(process.cpuUsage(used)).reduce((a, b) => a + b) / 1000 / (Date.now() - began)`;
      const share = Number((await sh(workspace, `node -p '${spin}'`)).stdout);
      expect(share).toBeGreaterThan(0);
      expect(share).toBeLessThan(0.3);
    });

    test.skipIf(rig.defaults?.backend === "kubernetes")("on processes refuses one too many", async (context) => {
      const workspace = await open({ processes: 48 }, context);
      expect((await sh(workspace, "for n in $(seq 60); do sleep 60 & done")).stderr).toMatch(/fork/i);
      await workspace.stop();
    });
  });
}

/** What the kernel holds a workspace's processes to, in MiB, read from outside. */
async function memoryLimitOf(workspace: Workspace) {
  const marker = sleeper();
  const child = await workspace.spawn({ command: "sh", args: ["-c", marker.command] });
  await expect.poll(marker.count, SOON).toBe(1);
  const cgroups = readIfThere(`/proc/${marker.pids()[0]}/cgroup`);
  const [v1, v2] = [/:memory:(.*)/, /^0::(.*)/m].map((pattern) => pattern.exec(cgroups)?.[1]);
  const bytes = readIfThere(v1 ? `/sys/fs/cgroup/memory${v1}/memory.limit_in_bytes` : `/sys/fs/cgroup${v2}/memory.max`);
  await child.kill();
  return Number(bytes) / 2 ** 20;
}
