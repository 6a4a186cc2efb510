import { defineConfig } from "vitest/config";

export default defineConfig({
  // Node 20 has no `using`.
  oxc: { target: "node20" },
  ssr: { resolve: { conditions: ["drover-source"] } },
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
