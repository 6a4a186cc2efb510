import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test } from "vitest";
import { scratchDir } from "../support/drover.ts";
import { composeFile } from "./compose.ts";
import { BASE_IMAGE, podman, sparingDefaultImage, TOOLS, withEngine } from "./engine.ts";
import { pack } from "./fixtures/packages.ts";

/** A machine with an empty cache, and a runtime "toy" whose CLI is `command`. The `broken` programs fail on it. */
async function machine({ command = "toy", broken = [] as string[], env = {} } = {}) {
  const base = await scratchDir();
  const spec = pack(base, { name: "toy" }, { run: "#!/bin/sh\necho toy 1.0.0" });
  const dependency = `{ id: "toy", command: "${command}", version: "1.0.0", packageFor: () => ({ spec: "${spec}", executable: "run" }) }`;
  const driver = `{ runtime: "toy", title: "Toy", caps: { dependency: ${dependency} }, prompt() {} }`;
  writeFileSync(join(base, "config.mjs"), `export default { data: "data", cache: "cache", drivers: [${driver}] };`);
  mkdirSync(join(base, "bin"));
  for (const name of broken)
    writeFileSync(join(base, "bin", name), "#!/bin/sh\necho broken >&2; exit 1", { mode: 0o755 });
  const options = {
    env: { PATH: `${base}/bin:${process.env.PATH}`, DROVER_CONFIG: join(base, "config.mjs"), ...env },
    stdin: "ignore",
    reject: false,
  } as const;
  return { base, drover: (...args: string[]) => execa("node", ["dist/src/cli/main.js", ...args], options) };
}

describe("drover setup and drover doctor", () => {
  test("install a CLI once, and find it", async () => {
    const { base, drover } = await machine({ broken: ["docker", "podman"] });
    const before = await drover("doctor");
    expect(before.stdout).toMatch(/^absent +docker +docker is installed, but reaches no engine/m);
    expect(before.stdout).toMatch(/^ok +workspace +starts on bubblewrap$/m);
    expect(before.stdout).toMatch(/^absent +toy +1.0.0 is not installed. Run "drover setup toy".$/m);
    expect([before.exitCode, readdirSync(join(base, "data/workspaces"))]).toEqual([0, []]);
    expect((await drover("setup", "toy")).stdout).toMatch(/toy 1.0.0: Installed\nbubblewrap: Ready$/);
    expect((await drover("setup", "toy")).stdout).toContain("Already installed");
    expect((await drover("doctor")).stdout).toMatch(/^ok +toy +1.0.0$/m);
  });

  test("say when the CLI that a workspace would run is not the pinned one", async () => {
    const { drover } = await machine({ command: "node", broken: ["docker", "podman"] });
    expect((await drover("doctor")).stdout).toContain(`node is ${process.versions.node}, not the pinned 1.0.0.`);
  });

  test("fail with the reasons where no backend works", async () => {
    const { drover } = await machine({ broken: ["bwrap", "docker", "podman"] });
    const [setup, doctor] = [await drover("setup", "toy"), await drover("doctor")];
    expect([setup.exitCode, doctor.exitCode]).toEqual([5, 5]);
    expect(setup.stderr).toMatch(/bubblewrap cannot run here .* podman is installed, but reaches no engine/);
    expect(doctor.stdout).toMatch(/^problem +bubblewrap .*\nproblem +docker /);
    expect((await drover("setup", "toy", "--allow-unisolated")).exitCode).toBe(0);
  });

  withEngine("drover setup on Podman", () => {
    const env = { DROVER_BASE_IMAGE: BASE_IMAGE };

    test("build the workspace image where only Podman works, passing over a docker client with no engine", async () => {
      sparingDefaultImage();
      const { base, drover } = await machine({ broken: ["bwrap"], env });
      writeFileSync(join(base, "bin/docker"), `#!/bin/sh\nexec "${TOOLS}/docker" "$@"`, { mode: 0o755 });
      expect((await drover("setup", "toy")).stdout).toMatch(/image: localhost\/drover-workspace:\w+\ndocker: Ready$/);
      expect((await drover("doctor")).stdout).toMatch(/^ok +workspace +starts on docker$/m);
    });

    test("build a named image that holds the CLIs", async () => {
      const image = `localhost/drover-test-named:${process.pid}`;
      onTestFinished(() => void podman("rmi", "--force", image));
      const { drover } = await machine({ env });
      expect((await drover("setup", "toy", "--image", image)).exitCode).toBe(0);
      expect(podman("run", "--rm", "--network=none", image, "/opt/drover/toolkit/bin/toy")).toBe("toy 1.0.0");
    });
  });
});

// In this file, since it too builds the default image.
withEngine("the compose file and the service image", composeFile, { slow: true });
