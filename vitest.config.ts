import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { POSTGRES_BIN } from "./test/support/postgres-server.ts";

const shared = {
  // Node 20 has no `using`.
  oxc: { target: "node20" },
  ssr: { resolve: { conditions: ["drover-source"] } },
  // The global set-up runs in an environment of its own.
  environments: { __vitest__: { resolve: { conditions: ["drover-source", "node"] } } },
};
const timeouts = { testTimeout: 60_000, hookTimeout: 120_000 };
const onBothStores = POSTGRES_BIN ? ["test/{host,operating}/**/*.test.ts"] : [];

export default defineConfig({
  ...shared,
  test: {
    globalSetup: "test/support/global-setup.ts",
    // Much of a test is waiting for a CLI.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    projects: [
      { ...shared, test: { ...timeouts, name: "all", include: ["test/**/*.test.ts"] } },
      { ...shared, test: { ...timeouts, name: "postgres", include: onBothStores, env: { TEST_STORE: "postgres" } } },
    ],
  },
});
