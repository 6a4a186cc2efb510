import { execFileSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { silentLogger } from "../../src/port/log.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { collect } from "../support/drover.ts";
import { dependencyOn } from "./fixtures/packages.ts";
import { startRegistry } from "./fixtures/registry.ts";
import { sh, useRig } from "./support.ts";

const rig = useRig({ defaults: { backend: "bubblewrap" } });
const { cacheDir, installsDir } = rig.installer;
const cli = (name) => dependencyOn(name, `${name}@1.0.0`, "run");
const another = () => new Installer({ cacheDir, log: silentLogger });
const stalled = deferred();
let isStalling = true;

beforeAll(async () => {
  const { url } = await startRegistry(rig, {
    intercept(request, response) {
      if (request.url === "/npm/absent") return Boolean(response.writeHead(404).end());
      if (!isStalling || request.url !== "/npm/slow/-/package.tgz") return false;
      response.write("half", () => stalled.resolve());
      return true;
    },
  });
  const settings = {
    registry: `${url}/npm`,
    cache: join(rig.base, "npm"),
    userconfig: "/dev/null",
    noproxy: "127.0.0.1",
  };
  for (const [name, value] of Object.entries(settings)) {
    for (const variable of [`npm_config_${name}`, `npm_config_${name}`.toUpperCase()]) vi.stubEnv(variable, value);
  }
});
afterAll(() => void vi.unstubAllEnvs());

test("two services that install one CLI at once end with one whole copy, which a running workspace then finds", async () => {
  const workspace = await rig.open();
  await expect(workspace.launchers.resolve(cli("twice"))).rejects.toThrow('Run "drover setup twice"');
  const [task, rival] = [rig.installer.install(cli("twice")), another().install(cli("twice"))];
  expect(rig.installer.install(cli("twice"))).toBe(task);
  await expect(workspace.launchers.resolve(cli("twice"))).rejects.toMatchObject({
    details: { installTaskId: task.id },
  });
  const [progress] = await Promise.all([collect(task.progress), rival.done]);
  expect([progress[0].status, progress.at(-1).status]).toEqual(["running", "completed"]);
  expect([readdirSync(installsDir).length, readdirSync(join(cacheDir, "staging"))]).toEqual([1, []]);

  const { path, source } = await workspace.launchers.resolve(cli("twice"));
  expect([source, (await sh(workspace, `${path}; echo x >> ${path} || echo read-only`)).stdout]).toEqual([
    "managed",
    "twice\nread-only",
  ]);
});

test("an install that is cut short leaves nothing, and one that lost its executable is made again", async () => {
  const installer = another();
  const task = installer.install(cli("slow"));
  await stalled.promise;
  await installer.close();
  expect(task.snapshot()).toMatchObject({ status: "failed", error: { code: "install_failed" } });
  expect([await installer.installed(cli("slow")), readdirSync(join(cacheDir, "staging"))]).toEqual([undefined, []]);

  isStalling = false;
  await rig.installer.install(cli("slow")).done;
  rmSync(await rig.installer.installed(cli("slow")));
  await rig.installer.install(cli("slow")).done;
  expect(execFileSync(await rig.installer.installed(cli("slow"))).toString()).toBe("slow\n");
});

test("a package that the registry lacks fails by name", async () => {
  await expect(rig.installer.install(cli("absent")).done).rejects.toThrow(/Cannot install absent 1\.0\.0: .*404/s);
});

test("a copy on PATH serves until a managed one is installed, as one is on demand", async () => {
  const { launchers } = await rig.open();
  expect(await launchers.resolve(cli("cat"))).toMatchObject({ source: "path", version: undefined });
  launchers.observeVersion(cli("cat"), "0.9.0");
  expect(await launchers.resolve(cli("cat"))).toMatchObject({ source: "path", version: "0.9.0" });
  expect(await launchers.resolve({ ...cli("cat"), installOnDemand: true })).toMatchObject({
    source: "managed",
    version: "1.0.0",
  });
});
