import { spawnSync } from "node:child_process";
import { afterAll, beforeAll, test } from "vitest";
import { buildWorkspaceImage } from "../../src/workspace/backends/index.ts";

/** `scripts/install-engine.sh` makes it. */
export const BASE_IMAGE = "localhost/drover-test-base";
export const TEST_IMAGE = "localhost/drover-test-workspace";

export const hasEngine = spawnSync("podman", ["image", "exists", BASE_IMAGE]).status === 0;

/** Names what is left out. With DROVER_TEST_ALL, as in CI, nothing may be. */
export function leaveOut(what: string, needs: string) {
  const message = `Left out: ${what}. It needs ${needs}.`;
  if (process.env.DROVER_TEST_ALL) throw new Error(message);
  console.warn(message);
  test.skip(what);
}

/** Makes Podman the engine of the enclosing tests, and builds the real workspace image for it as `TEST_IMAGE`. */
export function usePodman() {
  const before = process.env.DROVER_CONTAINER_ENGINE;
  beforeAll(async () => {
    process.env.DROVER_CONTAINER_ENGINE = "podman";
    await buildWorkspaceImage({ base: BASE_IMAGE, name: TEST_IMAGE });
  });
  afterAll(() => {
    process.env.DROVER_CONTAINER_ENGINE = before ?? "";
  });
}
