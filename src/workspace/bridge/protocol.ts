/**
 * What the host and the bridge say to each other, over HTTP/2 on one pipe. The bridge is the server, and has three routes:
 *
 * - `/call/NAME` takes JSON and answers with JSON.
 * - `/channel/ID` carries bytes. The host opens it, then names it in a call.
 * - `/accept` waits for a connection to the workspace's loopback port and then carries it, since a server can open no stream.
 */
import type { SessionOptions } from "node:http2";
import type { FileEntry } from "../../port/workspace.ts";
import type { ChangedFile } from "../../resources/workspace-changes.ts";

export interface Calls {
  hello(request: null): { port: number };
  /** The bridge ends, with all that it runs, unless it is told so again within `ms`. */
  stayFor(request: { ms: number }): null;
  spawn(request: SpawnRequest): { pid: number };
  wait(request: { tag: string }): { code?: number; signal?: string; outOfMemory?: boolean };
  memoryKills(request: { after: number }): number;
  signal(request: { tag: string; signal: NodeJS.Signals }): null;
  kill(request: { tag: string; pid: number }): null;
  which(request: { command: string; directories: readonly string[] }): string | null;
  confine(request: { root: string; path: string; follow: boolean }): string | null;
  kind(request: { path: string }): FileEntry["kind"];
  download(request: { path: string; channel: number }): number;
  upload(request: { path: string; channel: number }): null;
  replace(request: { path: string; source: string; mode?: number }): null;
  list(request: { path: string }): FileEntry[];
  makeDirectory(request: { path: string }): null;
  remove(request: { path: string }): null;
  /** With `isAhead`, nothing waits for it yet, so it runs at a low priority. */
  snapshot(request: { place: ShadowPlace; isAhead: boolean }): Snapshot;
  compare(request: { place: ShadowPlace } & SnapshotPair): ChangedFile[];
  /** Gzipped, in base64. */
  patch(request: { place: ShadowPlace } & SnapshotPair): string;
  restore(request: { place: ShadowPlace; to: Snapshot }): null;
  /** Removes every snapshot but `trees` and those that were taken in the last `spareMs`. */
  prune(request: { place: ShadowPlace; trees: readonly string[]; spareMs: number }): null;
}

export type CallName = keyof Calls;
export type CallRequest<Name extends CallName> = Parameters<Calls[Name]>[0];
export type CallReply<Name extends CallName> = ReturnType<Calls[Name]>;

export interface SpawnRequest {
  /** Marks the process and, through their environment, its descendants. */
  readonly tag: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  readonly pipes: { readonly stderr: number } & ProcessPipes;
}

/** Channels by their ids, or direct sockets by their tickets. */
export type ProcessPipes =
  { readonly stdin: number; readonly stdout: number } | { readonly tickets: readonly [stdin: string, stdout: string] };

/** Where a project's snapshots are kept. */
export interface ShadowPlace {
  readonly root: string;
  readonly gitDir: string;
  /** The `PATH` to find git on. */
  readonly searchPath: string;
  /** Directories in the project that are no part of it. */
  readonly excluded: readonly string[];
}

/** How a project's files stood at one moment. */
export interface Snapshot {
  /** The id of a git tree. */
  readonly tree: string;
  /** The files that were too large, each with a stamp that changes when it does. */
  readonly skipped: Readonly<Record<string, string>>;
  /** In milliseconds, by the workspace's clock. Absent for a project that was empty. */
  readonly takenAt?: number;
}

export interface SnapshotPair {
  readonly from: Snapshot;
  readonly to: Snapshot;
}

/** The bridge's one argument, as JSON. */
export interface BridgeOptions {
  /** A socket to serve on, which is faster than the default of stdin and stdout. */
  readonly fd?: number;
  /** The user and group id to change to before anything else. */
  readonly become?: number;
  /** Set where no container ends with the bridge: it then ends every process whose tag starts with this. */
  readonly sweep?: string;
  /** Where the cgroup's count of processes ended for memory may be found. */
  readonly memoryEvents?: readonly string[];
}

const MEBIBYTE = 2 ** 20;

export const MAX_PATCH_BYTES = 32 * MEBIBYTE;

/** Each stream is bounded by its own window, so the session's limits are set out of the way. */
export const SESSION_OPTIONS = {
  settings: { initialWindowSize: MEBIBYTE, maxFrameSize: MEBIBYTE / 4, enablePush: false },
  maxSessionMemory: 1024,
} satisfies SessionOptions;
export const SESSION_WINDOW = 16 * MEBIBYTE;
