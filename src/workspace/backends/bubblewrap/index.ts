import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { Failure } from "../../../port/errors.ts";
import type { Platform } from "../../../port/launcher.ts";
import { countMemoryKills } from "../../bridge/memory.ts";
import { runProgram } from "../../run-program.ts";
import type { WorkspaceSpec } from "../../spec.ts";
import type { Backend, Container, ContainerPlan } from "../backend.ts";
import { withDiskGuard } from "../disk-guard.ts";
import { findProgram } from "../find-program.ts";
import { withGitGuard } from "../git/guard.ts";
import type { Pin } from "../git/pins.ts";
import { bridgeFile, hostPlatform, INSIDE, SYSTEM_PATH } from "../layout.ts";
import { outOfMemory } from "../limits.ts";
import { planMounts } from "../mounts.ts";
import { makeOwned, prepareStorage, type Storage, writeReadable } from "../storage.ts";
import { trialArguments } from "./arguments.ts";
import { createCgroup } from "./cgroup.ts";
import { startSandbox } from "./sandbox.ts";
import { findSystem } from "./system.ts";

/** Linux namespaces around the host's own programs: no daemon and no image. */
export class BubblewrapBackend implements Backend {
  readonly isolated = true;

  async check(): Promise<Platform> {
    const options = { env: {}, extendEnv: false, reject: false };
    const trial = await runProgram(await findBubblewrap(), trialArguments(findSystem()), options);
    if (!trial.failed) return hostPlatform;
    const remedy = "It needs user namespaces, which a container or an AppArmor rule may forbid.";
    throw new Failure("workspace_unavailable", `bubblewrap cannot run here (${trial.stderr}). ${remedy}`);
  }

  async accept({ image, limits }: WorkspaceSpec): Promise<void> {
    if (image) throw new Failure("unsupported", 'The bubblewrap backend runs no image. Use the backend "docker".');
    await (await createCgroup(limits)).remove();
  }

  async start(plan: ContainerPlan): Promise<Container> {
    const [program, storage] = await Promise.all([findBubblewrap(), prepareStorage(plan, { dropRoot: true })]);
    return withDiskGuard(storage, await withGitGuard(plan, storage, (pins) => run(program, plan, storage, pins)));
  }
}

async function findBubblewrap(): Promise<string> {
  if (process.platform !== "linux") throw new Failure("workspace_unavailable", "bubblewrap runs only on Linux.");
  const program = await findProgram("bwrap");
  if (!program) throw new Failure("workspace_unavailable", 'bubblewrap is not installed. Run "drover setup".');
  return program;
}

async function run(program: string, plan: ContainerPlan, storage: Storage, pins: readonly Pin[]): Promise<Container> {
  const { limits } = plan.spec;
  const system = findSystem();
  // On disk, since a tmpfs could grow to half of the host's memory.
  const shm = { source: join(storage.scratch, "shm"), target: "/dev/shm", writable: true };
  const bridge = { source: bridgeFile(), target: INSIDE.bridge };
  const [mounts] = await Promise.all([
    planMounts({ plan, storage, pins, system: [...system.mounts, shm, bridge] }),
    makeOwned(shm.source, storage.owner),
  ]);
  const cgroup = await createCgroup(limits);
  const sandbox = startSandbox({ program, system, mounts, owner: storage.owner, cgroup, limits });
  let stopReason: Failure | undefined;
  return {
    pipe: sandbox.pipe,
    direct: sandbox.direct,
    tag: randomUUID(),
    platform: hostPlatform,
    paths: INSIDE,
    env: { PATH: `${dirname(system.node)}:${SYSTEM_PATH}`, SHELL: system.shell, USER: "agent" },
    ended: sandbox.ended.then(async (death) => {
      const starved = cgroup.memoryEvents && countMemoryKills([cgroup.memoryEvents]) > 0;
      await cgroup.remove();
      return stopReason ?? (starved ? outOfMemory(limits) : death);
    }),
    stop(reason): void {
      stopReason ??= reason;
      sandbox.kill();
    },
    publish: (path, content) => writeReadable(join(storage.published, path), content),
  };
}
