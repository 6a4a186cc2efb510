import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { bridgeFile } from "../../src/workspace/backends/layout.ts";
import { isRoot } from "../../src/workspace/backends/storage.ts";
import { PARTS, workspaceSuite } from "./suite/index.ts";
import { useRig } from "./support.ts";

const USER = 54321;

// That user must be able to run Node and read the checkout, which it cannot under /root.
const possible =
  isRoot() && spawnSync(process.execPath, ["--check", bridgeFile()], { uid: USER, gid: USER }).status === 0;

// Each test file has a process of its own, so this one can give root up for good.
if (possible) {
  process.setgroups?.([]);
  process.setgid?.(USER);
  process.setuid?.(USER);
  process.env.HOME = "/nonexistent";
}

describe.runIf(possible)("a service that is not root", () => {
  const parts = [PARTS.isolation, PARTS.gitProtection, PARTS.lifetime];
  workspaceSuite("bubblewrap", { backend: "bubblewrap" }, { parts });

  const rig = useRig();
  test("refuses a limit that it cannot enforce", async () => {
    await expect(rig.manager.resolve({ backend: "bubblewrap", limits: { memoryMb: 256 } })).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("limits.memoryMb"),
    });
  });
});
