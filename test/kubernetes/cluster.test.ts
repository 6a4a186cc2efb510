import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { silentLogger } from "../../src/port/log.ts";
import { buildWorkspaceImage } from "../../src/workspace/backends/index.ts";
import { hostPlatform } from "../../src/workspace/backends/layout.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { scratchDir } from "../support/drover.ts";
import { BASE_IMAGE, podman, TOOLS, usePodman, withEngine } from "../workspace/engine.ts";
import { toyDependency } from "../workspace/fixtures/packages.ts";
import { buildContext, SERVICE_IMAGE } from "../workspace/fixtures/service-image.ts";

const WORKSPACE_IMAGE = `localhost/drover-test-pod:${process.pid}`;

withEngine("the kubernetes backend on a real cluster", onCluster, { slow: true });

function onCluster() {
  usePodman();

  test("the files named *.inside.ts pass on a real cluster", { timeout: 1_200_000 }, async ({ signal }) => {
    onTestFinished(() => void podman("rmi", "--force", "--ignore", WORKSPACE_IMAGE, SERVICE_IMAGE));
    const [cacheDir, context] = await Promise.all([scratchDir(), buildContext()]);
    const packed = toyDependency(cacheDir, "packed");
    const toolkit = { installer: new Installer({ cacheDir, log: silentLogger }), dependencies: [packed] };
    await buildWorkspaceImage({ base: BASE_IMAGE, name: WORKSPACE_IMAGE, toolkit });
    const build = ["--network=none", "--layers=false", `--build-arg=BASE=${BASE_IMAGE}`, `--tag=${SERVICE_IMAGE}`];
    await execa("podman", ["build", ...build, `--file=${context}/docker/service.Dockerfile`, context]);

    const inside = ["npx", "vitest", "run", "--config=test/kubernetes/vitest.config.ts"];
    const PACKED_CLI = packed.packageFor(hostPlatform).spec;
    const { exitCode } = await execa("test/kubernetes/cluster.sh", [`${WORKSPACE_IMAGE} ${SERVICE_IMAGE}`, ...inside], {
      env: { PATH: `${TOOLS}:${process.env.PATH}`, WORKSPACE_IMAGE, SERVICE_IMAGE, PACKED_CLI },
      stdio: ["ignore", "inherit", "inherit"],
      cancelSignal: signal,
      reject: false,
    });
    expect(exitCode).toBe(0);
  });
}
