import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 has no `using`.
  oxc: { target: "node20" },
  ssr: { resolve: { conditions: ["drover-source"] } },
  // The global set-up runs in an environment of its own.
  environments: { __vitest__: { resolve: { conditions: ["drover-source", "node"] } } },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
