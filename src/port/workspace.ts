import type { Readable, Writable } from "node:stream";
import { Failure } from "./errors.ts";

/** A running container and its files. Every path is as the processes inside see it; all that comes back is untrusted. */
export interface Workspace {
  readonly id: string;
  /** False for the `host` backend. */
  readonly isolated: boolean;
  /** The project's directory: `/workspace` in a container. */
  readonly root: string;
  /** Whether any host outside can be reached. While none can, drivers turn off the vendor's hosted web tools. */
  readonly networkOpen: boolean;
  readonly files: WorkspaceFiles;
  /** Resolves once the program runs, and rejects if it cannot be started. */
  spawn(options: SpawnOptions): Promise<WorkspaceProcess>;
  /**
   * Puts a file where processes inside can read it and cannot change it, and returns its path. `name` may have folders.
   * `others`, by their names, go into the same tree.
   */
  publish(name: string, content: string, others?: Readonly<Record<string, string>>): Promise<string>;
}

export interface SpawnOptions {
  readonly command: string;
  readonly args?: readonly string[];
  /** Added to the workspace's own small environment (`PATH`, `LANG`, the proxy). The host's is never passed on. */
  readonly env?: Readonly<Record<string, string>>;
  /** Default: the project's directory. */
  readonly cwd?: string;
  /** Gives its input and output the quickest way that the backend has. Only for a process that you will `kill`. */
  readonly interactive?: boolean;
}

/** A process with three pipes and no terminal. Read both outputs, or it stalls. */
export interface WorkspaceProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Never rejects. Its outputs end by then or soon after, even if a descendant holds them open. */
  readonly exited: Promise<ProcessExit>;
  /** Signals this process alone. */
  signal(signal: NodeJS.Signals): Promise<void>;
  /** Ends it with all its descendants, and resolves when they are gone. Safe to repeat, also after its exit. */
  kill(): Promise<void>;
}

export interface ProcessExit {
  readonly code?: number;
  readonly signal?: string;
  /** Set when the workspace itself ended the process, because it died or ran out of memory. */
  readonly failure?: Failure;
}

/** Each method rejects with `not_found` for a missing path. */
export interface WorkspaceFiles {
  read(path: string): Promise<Readable>;
  /** Makes missing directories, and replaces the file whole or not at all. */
  write(path: string, content: string | Uint8Array | Readable, options?: WriteOptions): Promise<void>;
  list(path: string): Promise<FileEntry[]>;
  makeDirectory(path: string): Promise<void>;
  /** Removes a file or a whole directory. */
  remove(path: string): Promise<void>;
}

export interface WriteOptions {
  readonly mode?: number;
  /** Write to the file that a link leads to, as an editor would. Default: the link itself is replaced. */
  readonly followLink?: boolean;
}

export interface FileEntry {
  readonly name: string;
  readonly kind: "file" | "directory" | "link" | "other";
  readonly size: number;
  readonly modifiedAt: string;
}

/** Agents run strangers' prompts, so they need a container unless the operator said otherwise. */
export function requireContainer(workspace: Pick<Workspace, "isolated">, runtime: string): void {
  if (workspace.isolated) return;
  throw new Failure(
    "container_required",
    `The ${runtime} runtime needs a container workspace, and the host backend isolates nothing. ` +
      "Use bubblewrap or docker, or accept the risk with --allow-unisolated (allowUnisolated in the library).",
  );
}
