import { defineConfig } from "vitest/config";
import base from "../../vitest.config.ts";

/** For the tests that run inside the cluster's namespaces. The run that starts the cluster has done the set-up. */
export default defineConfig({
  ...base,
  test: { ...base.test, include: ["test/kubernetes/*.inside.ts"], globalSetup: [], fileParallelism: false },
});
