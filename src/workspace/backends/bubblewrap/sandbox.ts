import { spawn } from "node:child_process";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import { killOne, statusFields } from "../../bridge/process-tree.ts";
import { DirectSockets } from "../../link/direct.ts";
import { deathOf } from "../child.ts";
import { hostPlatform, SYSTEM_PATH } from "../layout.ts";
import type { Mount } from "../mounts.ts";
import { seccompFilter } from "../seccomp.ts";
import { isRoot, type Owner } from "../storage.ts";
import { bubblewrapArguments, FD } from "./arguments.ts";
import type { Cgroup } from "./cgroup.ts";
import { mapIds } from "./id-map.ts";
import type { System } from "./system.ts";

const SandboxInfo = z.object({ "child-pid": z.int().positive() });

/**
 * A workspace that is root outside owns the host's device nodes, and could change their modes. Bubblewrap cannot mount
 * a device read-only, but its mounts inherit that from a `/dev` which is so already.
 */
const WITH_READ_ONLY_DEVICES = [
  ...["unshare", "--map-root-user", "--mount", "sh", "-c"],
  'mount -n -o remount,bind,ro /dev && exec env -i "$0" "$@"',
];

export interface SandboxOptions {
  readonly program: string;
  readonly system: System;
  readonly mounts: readonly Mount[];
  readonly owner: Owner;
  readonly cgroup: Cgroup;
}

export interface Sandbox {
  readonly pipe: Duplex;
  readonly direct: Promise<DirectSockets>;
  /** Resolves once every process in it is gone. */
  readonly ended: Promise<Failure>;
  kill(): void;
}

/** Bubblewrap makes the namespaces and waits. The bridge starts only after the ids and the limits are in place. */
export function startSandbox({ program, system, mounts, owner, cgroup }: SandboxOptions): Sandbox {
  const staysRoot = owner.uid === 0;
  const dropsRoot = isRoot() && !staysRoot;
  const [command = program, ...args] = [
    ...(staysRoot ? WITH_READ_ONLY_DEVICES : []),
    program,
    ...bubblewrapArguments({ system, mounts, dropsRoot, memoryEvents: cgroup.memoryEvents }),
  ];
  const child = spawn(command, args, {
    // Bubblewrap's first process keeps the environment that it was given, where the agent can read it.
    env: staysRoot ? { PATH: SYSTEM_PATH } : {},
    cwd: "/",
    detached: true,
    stdio: ["ignore", "ignore", "pipe", "pipe", "pipe", "pipe", "pipe", "ipc"],
  });
  const death = deathOf(child);
  const pipe = (fd: number): Duplex => child.stdio[fd] as Duplex;
  pipe(FD.seccomp).end(seccompFilter(hostPlatform.arch));

  const first = json(pipe(FD.info))
    .then((info) => SandboxInfo.parse(info)["child-pid"])
    .catch(() => undefined);
  const kill = async (): Promise<void> => {
    const pid = await first;
    // The namespace ends with its first process. While bubblewrap runs, that id cannot be another's.
    if (pid && child.exitCode === null && child.signalCode === null) killOne(pid);
  };
  const prepared = first.then(async (pid): Promise<Failure | undefined> => {
    try {
      if (pid) await Promise.all([cgroup.add(pid), dropsRoot && mapIds(pid, owner)]);
    } catch (cause) {
      await kill();
      return new Failure("workspace_unavailable", `Cannot set the workspace up: ${messageOf(cause)}`, { cause });
    } finally {
      pipe(FD.proceed).end("\n");
    }
  });
  const ended = death.then(async (failure) => {
    await processGone(await first);
    return (await prepared) ?? failure;
  });
  return { pipe: pipe(FD.bridge), direct: DirectSockets.from(child), ended, kill: () => void kill() };
}

/** The first process of a PID namespace becomes a zombie only after all the others have gone. */
async function processGone(pid: number | undefined): Promise<void> {
  while (pid && !["", "Z"].includes(statusFields(pid)[0] ?? "")) await sleep(2);
}
