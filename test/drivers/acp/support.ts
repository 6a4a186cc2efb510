import { mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { acp } from "../../../drivers/acp/index.ts";
import { createDrover } from "../../../src/index.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
import { driftOf } from "./drift.ts";

export const RESUMES = { sessionCapabilities: { resume: {}, close: {} } };

/** One Drover and one workspace for a file's tests. The stand-in agent is on the host, and is shown through `mounts`. */
export function useStandIn(drivers = (_program: string) => []) {
  const rig = { drover: undefined, workspaceId: "", project: "", program: "" };
  let scratch = "";
  let read = 0;

  beforeAll(async () => {
    scratch = await realpath(await mkdtemp(join(tmpdir(), "drover-test-")));
    const [installed, project] = await Promise.all(["agent-", "project-"].map((name) => mkdtemp(join(scratch, name))));
    await bundleStandIn(join(installed, "agent.mjs"));
    const program = "/opt/stand-in/agent.mjs";
    const drover = await createDrover({
      dataDir: join(scratch, "data"),
      drivers: [acp, ...drivers(program)],
      standby: false,
    });
    const workspace = await drover.createWorkspace({
      directory: project,
      mounts: [{ source: installed, target: "/opt/stand-in" }],
    });
    Object.assign(rig, { drover, workspaceId: workspace.id, project, program });
  });

  afterEach(async () => {
    const messages = await sent();
    read += messages.length;
    expect(messages.flatMap((message) => driftOf(message) ?? [])).toEqual([]);
  });

  afterAll(async () => {
    await rig.drover?.close();
    await rm(scratch, { recursive: true, force: true });
  });

  /** What the client has sent in this test. */
  async function sent() {
    const log = await readFile(join(rig.project, "wire.ndjson"), "utf8").catch(() => "");
    return log
      .split("\n")
      .slice(read, -1)
      .map((line) => JSON.parse(line));
  }

  function createAgent({ offers = {}, env = {}, ...fields } = {}) {
    const launch = { command: "node", args: [rig.program], env: { OFFERS: JSON.stringify(offers), ...env } };
    return rig.drover.createAgent({ runtime: "acp", workspaceId: rig.workspaceId, ...launch, ...fields });
  }

  return {
    rig,
    sent,
    createAgent,
    createThread: async (fields?) => (await createAgent(fields)).createThread(),
    file: (name: string) => readFile(join(rig.project, name), "utf8").catch(() => undefined),
  };
}

export function bundleStandIn(outfile: string) {
  const entryPoints = [new URL("stand-in.mjs", import.meta.url).pathname];
  const banner = { js: "#!/usr/bin/env node" };
  return build({ entryPoints, outfile, banner, bundle: true, platform: "node", format: "esm" });
}

/** Has the stand-in play a turn. The function runs in the agent's process, so it can use nothing of the test's. */
export async function play(thread, script, options?) {
  return new Run(await thread.prompt(String(script), options));
}

/** What a turn gave to `tell`. */
export async function told(run: Run) {
  return JSON.parse((await run.ends("completed")).text);
}
