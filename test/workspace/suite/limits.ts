import { describe, expect, type TestContext, test } from "vitest";
import { hasCode } from "../../../src/port/errors.ts";
import type { Notice } from "../../../src/port/events.ts";
import type { Limits } from "../../../src/workspace/spec.ts";
import { type Rig, SOON, sh } from "../support.ts";

export function limits(rig: Rig) {
  const open = (asked: Limits, { skip }: TestContext) =>
    rig.open({ limits: asked }).catch((error) => {
      if (hasCode(error, "unsupported") && !process.env.DROVER_TEST_ALL) skip(error.message);
      throw error;
    });

  describe("a limit", () => {
    test("on memory ends the process that passes it, says so, and spares the workspace and its neighbours", async (context) => {
      const [workspace, neighbour] = await Promise.all([open({ memoryMb: 200 }, context), rig.open()]);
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

    test("on processes refuses one too many, and one on CPU slows a busy loop", async (context) => {
      const workspace = await open({ processes: 48, cpus: 0.2 }, context);
      const spin = `const [began, used] = [Date.now(), process.cpuUsage()]; while (Date.now() < began + 1000);
        Object.values(process.cpuUsage(used)).reduce((a, b) => a + b) / 1000 / (Date.now() - began)`;
      const share = Number((await sh(workspace, `node -p '${spin}'`)).stdout);
      expect(share).toBeGreaterThan(0);
      expect(share).toBeLessThan(0.3);
      expect((await sh(workspace, "for n in $(seq 60); do sleep 60 & done")).stderr).toMatch(/fork/i);
      await workspace.stop();
    });
  });
}
