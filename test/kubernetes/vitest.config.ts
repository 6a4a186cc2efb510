import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** For the tests that run inside the cluster's namespaces. The run that starts the cluster has done the set-up. */
export default defineConfig({
  ...base,
  test: {
    include: ["test/kubernetes/*.inside.ts"],
    fileParallelism: false,
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
