import { spawn } from "node:child_process";
import cluster from "node:cluster";
import { closeSync, openSync } from "node:fs";
import type { Duplex } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import { killOne, statusFields } from "../../bridge/process-tree.ts";
import { DirectSockets } from "../../link/direct.ts";
import type { Limits } from "../../spec.ts";
import { deathOf } from "../child.ts";
import { etcFiles } from "../etc.ts";
import { AGENT_ID, hostPlatform, SYSTEM_PATH } from "../layout.ts";
import type { Mount } from "../mounts.ts";
import { seccompFilter } from "../seccomp.ts";
import { isRoot, type Owner } from "../storage.ts";
import { bubblewrapArguments, FD } from "./arguments.ts";
import type { Cgroup } from "./cgroup.ts";
import { mapIds } from "./id-map.ts";
import { endFirstForMemory, processLimiter } from "./runaways.ts";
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
  readonly limits?: Limits;
}

export interface Sandbox {
  readonly pipe: Duplex;
  readonly direct?: Promise<DirectSockets>;
  /** Resolves once every process in it is gone. */
  readonly ended: Promise<Failure>;
  kill(): void;
}

/** Bubblewrap makes the namespaces and waits. The bridge starts only after the ids and the limits are in place. */
export function startSandbox({ program, system, mounts, owner, cgroup, limits }: SandboxOptions): Sandbox {
  const staysRoot = owner.uid === 0;
  const dropsRoot = isRoot() && !staysRoot;
  // In a cluster's worker, Node 20 asks the primary for any listening socket that it receives, and crashes.
  const handsOver = cluster.isPrimary;
  const made = Object.entries(etcFiles({ uid: AGENT_ID, gid: AGENT_ID }, system.shell));
  const copies = [...made.map(([name]) => `/etc/${name}`), ...system.files];
  const [command = program, ...args] = [
    ...(staysRoot ? WITH_READ_ONLY_DEVICES : []),
    program,
    ...bubblewrapArguments({
      system,
      mounts,
      copies,
      dropsRoot,
      handsOver,
      memoryEvents: cgroup.memoryEvents,
      wrapper: processLimiter(limits),
    }),
  ];
  using shared = openAll(system.files);
  const child = spawn(command, args, {
    // Bubblewrap's first process keeps the environment that it was given, where the agent can read it.
    env: staysRoot ? { PATH: SYSTEM_PATH } : {},
    cwd: "/",
    detached: true,
    stdio: [
      "ignore",
      "ignore",
      "pipe",
      "pipe",
      "pipe",
      "pipe",
      "pipe",
      handsOver ? "ipc" : "ignore",
      ...made.map(() => "pipe" as const),
      ...shared.fds,
    ],
  });
  const death = deathOf(child);
  const pipe = (fd: number): Duplex => child.stdio[fd] as Duplex;
  pipe(FD.seccomp).end(seccompFilter(hostPlatform.arch));
  for (const [index, [, content]] of made.entries()) pipe(FD.firstCopy + index).end(content);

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
      if (pid) endFirstForMemory(pid);
      if (pid && dropsRoot) mapIds(pid, owner);
      if (pid) await cgroup.add(pid);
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
  const direct = handsOver ? DirectSockets.from(child) : undefined;
  return { pipe: pipe(FD.bridge), direct, ended, kill: () => void kill() };
}

function openAll(paths: readonly string[]): Disposable & { readonly fds: readonly number[] } {
  const fds: number[] = [];
  const close = (): void => {
    for (const fd of fds) closeSync(fd);
  };
  try {
    for (const path of paths) fds.push(openSync(path, "r"));
  } catch (error) {
    close();
    throw error;
  }
  return { fds, [Symbol.dispose]: close };
}

/** The first process of a PID namespace becomes a zombie only after all the others have gone. */
async function processGone(pid: number | undefined): Promise<void> {
  while (pid && !["", "Z"].includes(statusFields(pid)[0] ?? "")) await sleep(2);
}
