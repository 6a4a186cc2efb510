import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { POSTGRES_BIN } from "./test/support/postgres-server.ts";

const shared = {
  // Node 20 has no `using`.
  oxc: { target: "node20" },
  ssr: { resolve: { conditions: ["drover-source"] } },
  // The global set-up runs in an environment of its own.
  environments: { __vitest__: { resolve: { conditions: ["drover-source", "node"] } } },
};
const timeouts = { testTimeout: 60_000, hookTimeout: 120_000, expect: { poll: { timeout: 20_000 } } };
const onBothStores = POSTGRES_BIN ? ["test/{host,operating}/**/*.test.ts"] : [];

/** A whole suite is a small file, which vitest would start last and then wait for alone. */
class SuitesFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isSuite = ({ moduleId }) =>
      Number(/(conformance|cluster|opencode|gemini|podman|bubblewrap)\.test/.test(moduleId));
    return (await super.sort(files)).sort((a, b) => isSuite(b) - isSuite(a));
  }
}

export default defineConfig({
  ...shared,
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Much of a test is waiting for a CLI.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    sequence: { sequencer: SuitesFirst },
    projects: [
      { ...shared, test: { ...timeouts, name: "all", include: ["test/**/*.test.ts"] } },
      { ...shared, test: { ...timeouts, name: "postgres", include: onBothStores, env: { TEST_STORE: "postgres" } } },
    ],
  },
});
