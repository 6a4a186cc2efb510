import { execa } from "execa";
import { expect, test } from "vitest";
import { TEST_IMAGE, TOOLS, usePodman, withEngine } from "../workspace/engine.ts";

withEngine(
  "the kubernetes backend on a real cluster",
  () => {
    usePodman();
    test("the kubernetes backend passes its tests on a real cluster", { timeout: 900_000 }, async ({ signal }) => {
      const inside = ["npx", "vitest", "run", "--config=test/kubernetes/vitest.config.ts"];
      const { exitCode, all } = await execa("test/kubernetes/cluster.sh", [TEST_IMAGE, ...inside], {
        env: { PATH: `${TOOLS}:${process.env.PATH}` },
        cancelSignal: signal,
        all: true,
        reject: false,
      });
      process.stdout.write(`${all}\n`);
      expect(exitCode).toBe(0);
    });
  },
  { slow: true },
);
