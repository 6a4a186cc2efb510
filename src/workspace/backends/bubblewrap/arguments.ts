import { dirname } from "node:path";
import type { BridgeOptions } from "../../bridge/protocol.ts";
import { AGENT_ID, INSIDE } from "../layout.ts";
import type { Mount } from "../mounts.ts";
import type { System } from "./system.ts";

/** The descriptors that bubblewrap is started with, after the usual three. */
export const FD = { bridge: 3, seccomp: 4, info: 5, proceed: 6 } as const;

export const NAMESPACES = ["user", "pid", "net", "ipc", "uts", "cgroup-try"].map((name) => `--unshare-${name}`);

export interface Sandbox {
  readonly system: System;
  readonly mounts: readonly Mount[];
  /** The service is root and the workspace's owner is not, so the service writes the id maps itself. */
  readonly dropsRoot: boolean;
}

export function bubblewrapArguments({ system, mounts, dropsRoot }: Sandbox): string[] {
  const options: BridgeOptions = { fd: FD.bridge, become: dropsRoot ? AGENT_ID : undefined };
  const identity = dropsRoot
    ? ["--userns-block-fd", FD.proceed, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    : ["--block-fd", FD.proceed, "--uid", AGENT_ID, "--gid", AGENT_ID];
  return [
    NAMESPACES,
    ["--die-with-parent", "--new-session", "--hostname", "workspace", "--cap-drop", "ALL"],
    ["--seccomp", FD.seccomp, "--info-fd", FD.info],
    identity,
    ["--proc", "/proc", "--dev", "/dev"],
    mountArguments(system, mounts),
    // The kernel's settings go by the user id outside, which is root's for a directory that root owns.
    ["/proc", "/dev", "/"].flatMap((path) => ["--remount-ro", path]),
    ["--chdir", "/", "--", system.node, INSIDE.bridge, JSON.stringify(options)],
  ]
    .flat()
    .map(String);
}

export function mountArguments(system: System, mounts: readonly Mount[]): string[] {
  return [
    // Left to itself, bubblewrap makes the parents of a mount point for their owner alone.
    ...system.links.map(({ path, to }) => ["--dir", dirname(path), "--symlink", to, path]),
    ...mounts.map(({ source, target, writable }) => [
      ...["--dir", dirname(target)],
      ...[writable ? "--bind" : "--ro-bind", source, target],
    ]),
  ].flat();
}
