import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { silentLogger } from "../../src/port/log.ts";
import { buildWorkspaceImage } from "../../src/workspace/backends/index.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { WorkspaceManager } from "../../src/workspace/manager.ts";
import { BASE_IMAGE, ON_PODMAN, podman } from "./engine.ts";
import { bundleService } from "./fixtures/bundle.ts";
import { toyDependency } from "./fixtures/packages.ts";
import { SOON, sh, sleeper, useRig } from "./support.ts";

export function imagesAndReaping() {
  describe("the docker backend", () => {
    const rig = useRig({ defaults: ON_PODMAN });
    const temporaryImage = (purpose: string) => {
      const name = `localhost/drover-test-${purpose}:${process.pid}`;
      onTestFinished(() => void podman("rmi", "--force", name));
      return name;
    };

    test("runs an image with no Node and no C library, with the image's environment", async () => {
      const image = temporaryImage("bare");
      const directory = rig.directory(`mkdir -p root/bin; cp /bin/busybox root/bin
        for name in sh id echo; do ln -s busybox root/bin/$name; done; tar -cf image.tar -C root .`);
      podman("import", "--change=ENV FLAVOUR=plain", `${directory}/image.tar`, image);
      const workspace = await rig.open({ image });
      const { stdout } = await sh(workspace, "echo $FLAVOUR; node -p 1+1; id -u");
      expect(stdout).toMatch(/^plain\n2\n[1-9]\d*$/);
      await workspace.stop();
    });

    test("finds a CLI in the image's toolkit, and prefers a managed one", async () => {
      const dependency = toyDependency(rig.base, "toy");
      const installer = new Installer({ cacheDir: `${rig.base}/other-cache`, log: silentLogger });
      const toolkit = { installer, dependencies: [dependency] };
      const image = await buildWorkspaceImage({ base: BASE_IMAGE, name: temporaryImage("toolkit"), toolkit });
      const workspace = await rig.open({ image });
      const launch = async () => {
        const { path, source } = await workspace.launchers.resolve(dependency);
        return [source, (await sh(workspace, path)).stdout];
      };
      expect(await launch()).toEqual(["toolkit", "toy"]);
      await rig.installer.install(dependency).done;
      expect(await launch()).toEqual(["managed", "toy"]);
      await workspace.stop();
    });

    test("says that an image cannot be pulled", async () => {
      const registry = await rig.listen((_request, response) => response.writeHead(404).end());
      const image = `127.0.0.1:${registry.port}/missing`;
      await expect(rig.open({ image })).rejects.toThrow(`Cannot pull the image ${image}`);
    });
  });

  describe("after a crash", () => {
    const rig = useRig({ defaults: ON_PODMAN });

    test("a replica that takes a workspace over ends the frozen one's container, and no other", async () => {
      const left = sleeper();
      const job = { ...rig.job, id: "handed-over", script: left.command };
      const service = spawn(process.execPath, [await bundleService(rig.base), JSON.stringify(job)]);
      onTestFinished(() => void service.kill("SIGKILL"));
      await expect.poll(left.count, SOON).toBe(1);
      service.kill("SIGSTOP");
      const replica = new WorkspaceManager({ ...rig, log: silentLogger });
      onTestFinished(() => replica.close());
      await replica.open("another", ON_PODMAN);
      expect(left.count()).toBe(1);
      await replica.open(job.id, ON_PODMAN);
      expect(left.count()).toBe(0);
    });

    test("a container that did not end by itself is reaped", async () => {
      const left = sleeper();
      const job = { ...rig.job, script: `kill -STOP $PPID; ${left.command}` };
      const service = spawn(process.execPath, [await bundleService(rig.base), JSON.stringify(job)]);
      onTestFinished(() => void service.kill("SIGKILL"));
      await expect.poll(left.count, SOON).toBe(1);
      service.kill("SIGKILL");
      await once(service, "exit");
      expect(left.count()).toBe(1);
      await rig.open();
      expect(left.count()).toBe(0);
    });
  });
}
