import { dirname } from "node:path";
import type { BridgeOptions } from "../../bridge/protocol.ts";
import { AGENT_ID, INSIDE } from "../layout.ts";
import type { Mount } from "../mounts.ts";
import type { System } from "./system.ts";

/** The descriptors that bubblewrap is started with, after the usual three. */
export const FD = { bridge: 3, seccomp: 4, info: 5, proceed: 6, ipc: 7, firstCopy: 8 } as const;

const MEMORY_EVENTS = "/opt/drover/memory-events";
const NAMESPACES = ["user", "pid", "net", "ipc", "uts", "cgroup-try"].map((name) => `--unshare-${name}`);

interface Layout {
  readonly system: System;
  readonly mounts: readonly Mount[];
  /** Where the content of each descriptor from `FD.firstCopy` on goes. */
  readonly copies: readonly string[];
  /** The service is root and the workspace's owner is not, so the service writes the id maps itself. */
  readonly dropsRoot: boolean;
  /** The bridge gives the service its listening sockets, over `FD.ipc`. */
  readonly handsOver: boolean;
  readonly memoryEvents?: string;
  /** Goes before the bridge's command. */
  readonly wrapper: readonly string[];
}

export function bubblewrapArguments(layout: Layout): string[] {
  const { system, mounts, copies, dropsRoot, handsOver, memoryEvents, wrapper } = layout;
  const options: BridgeOptions = {
    fd: FD.bridge,
    become: dropsRoot ? AGENT_ID : undefined,
    memoryEvents: [MEMORY_EVENTS],
  };
  const identity = dropsRoot
    ? ["--userns-block-fd", FD.proceed, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    : ["--block-fd", FD.proceed, "--uid", AGENT_ID, "--gid", AGENT_ID];
  return [
    NAMESPACES,
    ["--die-with-parent", "--new-session", "--hostname", "workspace", "--cap-drop", "ALL"],
    ["--seccomp", FD.seccomp, "--info-fd", FD.info],
    handsOver ? ["--setenv", "NODE_CHANNEL_FD", FD.ipc] : [],
    identity,
    ["--proc", "/proc", "--dev", "/dev"],
    copies.flatMap((target, index) => ["--dir", dirname(target), "--file", FD.firstCopy + index, target]),
    mountArguments(system, mounts),
    memoryEvents ? ["--ro-bind", memoryEvents, MEMORY_EVENTS] : [],
    // The kernel's settings go by the user id outside, which is root's for a directory that root owns.
    ["/proc", "/dev", "/"].flatMap((path) => ["--remount-ro", path]),
    ["--chdir", "/", "--", ...wrapper, system.node, INSIDE.bridge, JSON.stringify(options)],
  ]
    .flat()
    .map(String);
}

/** For a run that shows whether this machine lets bubblewrap work. */
export function trialArguments(system: System): string[] {
  const mounts = [...system.mounts, ...system.files.map((path) => ({ source: path, target: path }))];
  return [...NAMESPACES, "--proc", "/proc", ...mountArguments(system, mounts), system.node, "--version"];
}

function mountArguments(system: System, mounts: readonly Mount[]): string[] {
  return [
    // Left to itself, bubblewrap makes the parents of a mount point for their owner alone.
    ...system.links.map(({ path, to }) => ["--dir", dirname(path), "--symlink", to, path]),
    ...mounts.map(({ source, target, writable }) => [
      ...["--dir", dirname(target)],
      ...[writable ? "--bind" : "--ro-bind", source, target],
    ]),
  ].flat();
}
