import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import type { Platform } from "../../../port/launcher.ts";
import { statusFields } from "../../bridge/process-tree.ts";
import type { Backend, Container, ContainerPlan } from "../backend.ts";
import { deathOf } from "../child.ts";
import { writeEtc } from "../etc.ts";
import { findProgram } from "../find-program.ts";
import { guardGit, unguarded } from "../git/guard.ts";
import { AGENT_ID, hostPlatform, INSIDE, SYSTEM_PATH } from "../layout.ts";
import { planMounts } from "../mounts.ts";
import { isRoot, makeOwned, prepareStorage, writeReadable } from "../storage.ts";
import { bubblewrapArguments, FD, mountArguments, NAMESPACES } from "./arguments.ts";
import { mapIds } from "./id-map.ts";
import { seccompFilter } from "./seccomp.ts";
import { findSystem } from "./system.ts";

const SandboxInfo = z.object({ "child-pid": z.int().positive() });

/** Linux namespaces around the host's own programs: no daemon and no image. */
export const bubblewrap: Backend = {
  isolated: true,

  async check(): Promise<Platform> {
    const system = findSystem();
    const args = [...NAMESPACES, "--proc", "/proc", ...mountArguments(system, system.mounts), system.node, "--version"];
    const trial = await execa(await findBubblewrap(), args, { env: {}, extendEnv: false, reject: false });
    if (!trial.failed) return hostPlatform;
    const remedy = "It needs user namespaces, which a container or an AppArmor rule may forbid.";
    throw new Failure("workspace_unavailable", `bubblewrap cannot run here (${trial.stderr}). ${remedy}`);
  },

  async accept({ image, limits }): Promise<void> {
    if (image) throw new Failure("unsupported", 'The bubblewrap backend runs no image. Use the backend "docker".');
    if (limits) throw new Failure("unsupported", "The bubblewrap backend enforces no limits.");
  },

  start,
};

async function findBubblewrap(): Promise<string> {
  if (process.platform !== "linux") throw new Failure("workspace_unavailable", "bubblewrap runs only on Linux.");
  const program = await findProgram("bwrap");
  if (!program) throw new Failure("workspace_unavailable", 'bubblewrap is not installed. Run "drover setup".');
  return program;
}

async function start(plan: ContainerPlan): Promise<Container> {
  const [program, storage] = await Promise.all([findBubblewrap(), prepareStorage(plan, { dropRoot: true })]);
  const system = findSystem();
  const shm = { source: join(storage.scratch, "shm"), target: "/dev/shm", writable: true };
  const [etc] = await Promise.all([
    writeEtc(storage.system, { uid: AGENT_ID, gid: AGENT_ID }, system.shell),
    makeOwned(shm.source, storage.owner),
  ]);
  const git = plan.spec.directory ? await guardGit(storage) : unguarded;
  const mounts = await planMounts({ plan, storage, pins: git.pins, system: [...system.mounts, ...etc, shm] });
  const dropsRoot = isRoot() && storage.owner.uid !== 0;

  // Bubblewrap's first process keeps the environment that it was given, where the agent can read it.
  const child = spawn(program, bubblewrapArguments({ system, mounts, dropsRoot }), {
    env: {},
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe", "pipe", "pipe"],
  });
  const death = deathOf(child);
  const pipe = (fd: number): Duplex => child.stdio[fd] as Duplex;
  pipe(FD.seccomp).end(seccompFilter(hostPlatform.arch));

  let stopReason: Failure | undefined;
  const init = json(pipe(FD.info)).then(
    (info) => SandboxInfo.parse(info)["child-pid"],
    () => undefined,
  );
  const stop = (reason?: Failure): void => {
    stopReason ??= reason;
    // The namespace ends with its first process. While bubblewrap runs, that id is still this process's.
    void init
      .then((pid) => pid && child.exitCode === null && child.signalCode === null && process.kill(pid, "SIGKILL"))
      .catch(() => {});
    if (reason) void init.then(() => child.kill("SIGKILL"));
  };
  void git.breached.then(stop);
  void init
    .then(async (pid) => {
      if (pid && dropsRoot) await mapIds(pid, storage.owner);
      pipe(FD.proceed).end("\n");
    })
    .catch((error) => stop(new Failure("workspace_unavailable", `Cannot set the workspace up: ${messageOf(error)}`)));

  return {
    pipe: pipe(FD.bridge),
    tag: randomUUID(),
    platform: hostPlatform,
    paths: INSIDE,
    env: { PATH: `${dirname(system.node)}:${SYSTEM_PATH}`, SHELL: system.shell, USER: "agent" },
    ended: death.then(async (failure) => {
      await processGone(await init);
      await git.release();
      return stopReason ?? failure;
    }),
    stop,
    publish: (path, content) => writeReadable(join(storage.published, path), content),
  };
}

/** The first process of a PID namespace becomes a zombie only after all the others have gone. */
async function processGone(pid: number | undefined): Promise<void> {
  while (pid && !["", "Z"].includes(statusFields(pid)[0] ?? "")) await sleep(2);
}
