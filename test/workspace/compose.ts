import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/client/index.ts";
import { BASE_IMAGE, podman, sparingDefaultImage, TOOLS, useDockerClient } from "./engine.ts";
import { buildContext, SERVICE_IMAGE } from "./fixtures/service-image.ts";
import { SOON } from "./support.ts";

export function composeFile() {
  describe("the compose file", () => {
    useDockerClient();

    test("comes up with one command, and keeps a workspace through a restart", { timeout: 600_000 }, async () => {
      sparingDefaultImage();
      const project = `drover-test-${process.pid}`;
      const env = {
        DOCKER_BUILDKIT: "0",
        DROVER_SOURCE: await buildContext(),
        DROVER_BASE_IMAGE: BASE_IMAGE,
        DROVER_SERVICE_IMAGE: SERVICE_IMAGE,
        DROVER_ENGINE_SOCKET: process.env.DOCKER_HOST.replace("unix://", ""),
        DROVER_VOLUME_PATH: join(podman("info", "--format={{.Store.VolumePath}}"), `${project}_state/_data`),
        DROVER_RUNTIMES: "loop",
        DROVER_TOKEN: "a-token-for-the-compose-test",
        DROVER_PORT: "0",
      };
      const compose = (...args: string[]) =>
        execa(join(TOOLS, "docker-compose"), ["--file=docker/compose.yaml", `--project-name=${project}`, ...args], {
          env,
        });
      const reach = async () => {
        const url = `http://${(await compose("port", "drover", "7420")).stdout}`;
        await expect.poll(async () => (await fetch(`${url}/healthz`)).status, SOON).toBe(200);
        return connect({ url, token: env.DROVER_TOKEN });
      };
      onTestFinished(async () => {
        await compose("down", "--volumes");
        podman("rmi", "--force", "--ignore", SERVICE_IMAGE);
      }, 120_000);

      await compose("up", "--detach", "--build");
      const workspace = await (await reach()).createWorkspace({ limits: { memoryMb: 256 } });
      expect(workspace.backend).toBe("docker");
      expect((await workspace.exec("id -u | tee who; ls /var/run/docker.sock")).stdout).toBe("65534\n");
      await compose("restart", "drover");
      const again = await (await reach()).getWorkspace(workspace.id);
      expect(await again.readText("who")).toBe("65534\n");
    });
  });
}
