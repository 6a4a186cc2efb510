import { createRequire } from "node:module";
import type { Platform } from "../../port/launcher.ts";
import type { ContainerPaths } from "./backend.ts";

/** The user and group id inside every container. */
export const AGENT_ID = 1000;

/** Where things are inside every container. */
export const INSIDE = {
  root: "/workspace",
  homes: "/home",
  installs: "/opt/drover/installs",
  published: "/opt/drover/published",
  bridge: "/opt/drover/bridge.cjs",
  node: "/opt/drover/node",
  toolkit: "/opt/drover/toolkit/bin",
} as const satisfies ContainerPaths & Record<string, string>;

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/** The home of processes that belong to no agent, below `homes`. */
export const DEFAULT_HOME = "agent";

export const hostPlatform = { os: process.platform, arch: process.arch } as Platform;

/** The bundled bridge, on the host. */
export function bridgeFile(): string {
  return createRequire(import.meta.url).resolve("#bridge");
}
