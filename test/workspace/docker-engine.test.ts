import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { runArguments } from "../../src/workspace/backends/docker/arguments.ts";
import { findEngine } from "../../src/workspace/backends/docker/engine.ts";
import { Limits } from "../../src/workspace/spec.ts";
import { scratchDir } from "../support/drover.ts";
import { TEST_IMAGE, useDockerClient, usePodman, withEngine } from "./engine.ts";

const argumentsFor = (engine, { limits = {}, command = ["true"] }) =>
  runArguments(engine, {
    ...{ name: `drover-test-${crypto.randomUUID()}`, labels: {}, user: ["--user=1000:1000"], mounts: [] },
    ...{ confinement: { options: [], wrapper: [] }, image: TEST_IMAGE, limits, command },
  });

/** A client that answers `info` as a Docker daemon would. */
async function standInEngine(SecurityOptions) {
  const info = {
    OSType: "linux",
    Architecture: "x86_64",
    NCPU: 2,
    MemoryLimit: true,
    PidsLimit: true,
    CpuCfsQuota: true,
  };
  const program = join(await scratchDir(), "docker");
  await writeFile(program, `#!/bin/sh\necho '${JSON.stringify({ ...info, SecurityOptions })}'`, { mode: 0o755 });
  vi.stubEnv("DROVER_CONTAINER_ENGINE", program);
  onTestFinished(() => void vi.unstubAllEnvs());
  return findEngine();
}

test("Docker is not asked for more cores than it has", async () => {
  expect(argumentsFor(await standInEngine([]), { limits: { cpus: 16 } })).toContain("--cpus=2.000");
});

test("a Docker that remaps users is refused with the reason", async () => {
  await expect(standInEngine(["name=seccomp,profile=builtin", "name=userns"])).rejects.toThrow("userns-remap");
});

test("a limit that the kernel would not take is refused as input", () => {
  const limits = [{ processes: 2 ** 22 + 1 }, { memoryMb: 2 ** 50 }, { cpus: 1e21 }];
  expect(limits.filter((each) => Limits.safeParse(each).success)).toEqual([]);
});

withEngine("the engines' own defaults", () => {
  describe.for([
    ["podman", usePodman],
    ["the docker client", useDockerClient],
  ])("%s", ([, use]) => {
    use();
    test("takes a third of a core, and gives no directory that is half of the memory", async () => {
      const engine = await findEngine();
      const command = ["df", "--output=size", "--block-size=1M", "/run", "/var/tmp"];
      const limits = engine.enforces.cpus ? { cpus: 1 / 3 } : {};
      const { stdout } = await execa(engine.program, argumentsFor(engine, { limits, command }), { input: "" });
      expect(stdout.match(/\d+$/gm)).toEqual(["64", "64"]);
    });
  });

  describe("podman", () => {
    usePodman();
    test("passes on a lone byte that begins its detach keys", async () => {
      const engine = await findEngine();
      const command = ["sh", "-c", "echo ready; timeout 20 head -c 1 | od -An -tx1"];
      const client = execa(engine.program, argumentsFor(engine, { command }));
      client.stdout.once("data", () => client.stdin.write("\x10"));
      expect((await client).stdout).toBe("ready\n 10");
    });
  });
});
