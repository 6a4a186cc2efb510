import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, onTestFinished, test, vi } from "vitest";
import { buildWorkspaceImage } from "../../src/workspace/backends/index.ts";
import { SOON } from "./support.ts";

/** `scripts/install-engine.sh` makes this image, and installs these tools. */
export const BASE_IMAGE = "localhost/drover-test-base";
const { DROVER_TEST_TOOLS, XDG_CACHE_HOME = join(homedir(), ".cache") } = process.env;
export const TOOLS = join(DROVER_TEST_TOOLS ?? join(XDG_CACHE_HOME, "drover-test-tools"), "bin");

export const TEST_IMAGE = "localhost/drover-test-workspace";
export const ON_PODMAN = { backend: "docker", image: TEST_IMAGE } as const;

/** Set in CI. The slow tests then run too, and a missing engine is a failure. */
export const TEST_ALL = Boolean(process.env.DROVER_TEST_ALL);

const hasEngine = existsSync(TOOLS) && spawnSync("podman", ["image", "exists", BASE_IMAGE]).status === 0;

/** Declares tests that need the engine, or names them as left out. */
export function withEngine(what: string, declare: () => void, { slow = false } = {}) {
  const needs = [
    ...(hasEngine ? [] : ["scripts/install-engine.sh"]),
    ...(slow && !TEST_ALL ? ["DROVER_TEST_ALL=1"] : []),
  ];
  if (needs.length === 0) return declare();
  const message = `Left out: ${what}. It needs ${needs.join(" and ")}.`;
  if (TEST_ALL) throw new Error(message);
  process.stderr.write(`${message}\n`);
  test.skip(what);
}

/** Makes Podman the engine of the enclosing tests, and builds the real workspace image for it as `TEST_IMAGE`. */
export function usePodman() {
  beforeAll(async () => {
    const restore = setEnvironment({ DROVER_CONTAINER_ENGINE: "podman" });
    await buildWorkspaceImage({ base: BASE_IMAGE, name: TEST_IMAGE });
    return restore;
  });
}

/** Likewise, but through Docker's client and API. */
export function useDockerClient() {
  usePodman();
  beforeAll(async () => {
    const directory = mkdtempSync(join(tmpdir(), "drover-engine-"));
    const socket = join(directory, "socket");
    const service = spawn("podman", ["system", "service", "--time=300", `unix://${socket}`], {
      cwd: directory,
      stdio: "ignore",
    });
    const exited = once(service, "exit");
    await vi.waitUntil(() => existsSync(socket), SOON);
    const restore = setEnvironment({
      DOCKER_HOST: `unix://${socket}`,
      DOCKER_CONFIG: directory,
      DROVER_CONTAINER_ENGINE: join(TOOLS, "docker"),
    });
    return async () => {
      restore();
      service.kill();
      await exited;
      rmSync(directory, { recursive: true });
    };
  });
}

export const podman = (...args: string[]) => execFileSync("podman", args, { stdio: "pipe" }).toString().trim();

/** A default image that the test builds on the stand-in base goes with the test. One that was there stays. */
export function sparingDefaultImage() {
  const list = () => podman("images", "--format={{.Repository}}:{{.Tag}}").match(/^localhost\/drover-workspace:.*/gm);
  const before = new Set(list());
  onTestFinished(() => {
    for (const name of list() ?? []) if (!before.has(name)) podman("untag", name, name);
  });
}

/** Tests that stub a variable of their own undo all stubs, so these are set outright. */
function setEnvironment(values: Record<string, string>) {
  const before = Object.keys(values).map((name) => [name, process.env[name] ?? ""]);
  Object.assign(process.env, values);
  return () => void Object.assign(process.env, Object.fromEntries(before));
}
