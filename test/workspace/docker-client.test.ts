import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, vi } from "vitest";
import { hasEngine, leaveOut, TEST_IMAGE, usePodman } from "./engine.ts";
import { workspaceSuite } from "./suite/index.ts";
import { SOON } from "./support.ts";

if (hasEngine && spawnSync("docker", ["--version"]).status === 0) {
  usePodman();
  beforeAll(async () => {
    const directory = mkdtempSync(join(tmpdir(), "drover-engine-"));
    const socket = join(directory, "socket");
    const service = spawn("podman", ["system", "service", "--time=120", `unix://${socket}`], { stdio: "ignore" });
    const exited = once(service, "exit");
    await vi.waitUntil(() => existsSync(socket), SOON);
    Object.assign(process.env, {
      DOCKER_HOST: `unix://${socket}`,
      DOCKER_CONFIG: directory,
      DROVER_CONTAINER_ENGINE: "docker",
    });
    return async () => {
      service.kill();
      await exited;
      rmSync(directory, { recursive: true });
    };
  });
  workspaceSuite(
    "the docker client on Podman",
    { backend: "docker", image: TEST_IMAGE },
    { owner: process.getuid?.() === 0 ? 54321 : undefined },
  );
} else {
  leaveOut("the workspace suite through the docker client", "that client, and scripts/install-engine.sh");
}
