import type { Duplex } from "node:stream";
import type { Failure } from "../../port/errors.ts";
import type { Platform } from "../../port/launcher.ts";
import type { DirectSockets } from "../link/direct.ts";
import type { Heartbeat } from "../running.ts";
import type { Limits, WorkspaceSpec } from "../spec.ts";

/** Does one thing: it starts the bridge in a container and hands back the pipe. All else is shared. */
export interface Backend {
  readonly isolated: boolean;
  /** What a workspace is held to where it names no limit. */
  readonly defaultLimits?: Limits;
  /** Resolves with the platform of its containers, or rejects with why it cannot run any here. */
  check(): Promise<Platform>;
  /** Rejects a spec that asks for something it cannot enforce. */
  accept(spec: WorkspaceSpec): Promise<void>;
  start(plan: ContainerPlan): Promise<Container>;
  /** Removes what it keeps of a workspace outside the data directory. */
  destroy?(id: string): Promise<void>;
  /** Gives up the starts that are waiting. */
  close?(): void;
}

export interface ContainerPlan {
  readonly id: string;
  readonly spec: WorkspaceSpec;
  readonly dataDir: string;
  /** The installer's cache, and the part of it that holds finished installs. */
  readonly cacheDir: string;
  readonly installsDir: string;
}

export interface Container {
  readonly pipe: Duplex;
  /** Where the service can have sockets inside. It resolves once the bridge has been greeted. */
  readonly direct?: Promise<DirectSockets>;
  /** Unique to this start. The tags of its processes begin with it. */
  readonly tag: string;
  readonly platform: Platform;
  readonly paths: ContainerPaths;
  /** `PATH`, and whatever else its programs need. */
  readonly env: Readonly<Record<string, string>> & { readonly PATH: string };
  /** Set where its pipe may stay open after the service has gone. A replica's own heartbeat goes before it. */
  readonly heartbeat?: Heartbeat;
  /** Resolves with the reason, once every process in it is gone. */
  readonly ended: Promise<Failure>;
  /** Ends it. Without a reason, it is taken to have died, and the reason is found out. */
  stop(reason?: Failure): void;
  /** Writes a file at this path below `paths.published`. */
  publish(path: string, content: string): Promise<void>;
  /** Puts a directory of `installsDir` below `paths.installs`, where the container cannot see the service's own. */
  supply?(directory: string): Promise<void>;
}

/** As processes inside see them. */
export interface ContainerPaths {
  readonly root: string;
  readonly homes: string;
  readonly installs: string;
  readonly published: string;
}
