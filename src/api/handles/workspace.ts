import { execResultOf } from "../../resources/exec-result.ts";
import type { PushResult, WorkspaceRecord } from "../../resources/workspace.ts";
import type { ExecEvent, ExecResult, FileRecord } from "../../resources/workspace-files.ts";
import { type Content, textOf } from "../bytes.ts";
import type { RequestOptions, Transport } from "../transport.ts";
import type { Fields } from "./fields.ts";
import { type Changing, changing } from "./workspace-changes.ts";

type Abortable = Pick<RequestOptions, "signal">;
export type ExecOptions = Fields<"exec", "id" | "command"> & Abortable;

/** A container and its lasting files. Its fields are as they were when it was read. */
export interface Workspace extends WorkspaceRecord, Changing {
  /** In force from the next turn. `null` clears a field. */
  update(patch: Fields<"updateWorkspace">): Promise<Workspace>;
  /** Deletes its files, but never a directory that you supplied. Its threads stay readable. */
  delete(): Promise<void>;

  /** Paths start at the project's directory, and cannot leave it. */
  listFiles(path?: string): Promise<FileRecord[]>;
  readFile(path: string, options?: Abortable): Promise<ReadableStream<Uint8Array>>;
  readText(path: string, options?: Abortable): Promise<string>;
  /** Makes missing directories, and replaces the file whole or not at all. */
  writeFile(path: string, content: Content, options?: Fields<"writeFile", "id" | "path"> & Abortable): Promise<void>;
  /** Deletes a file, or a directory with all that is in it. */
  deleteFile(path: string): Promise<void>;

  /** Runs a line in `sh`, or with `args`, a program. Resolves whatever its exit code is. */
  exec(command: string, options?: ExecOptions): Promise<ExecResult>;
  /** The command starts with the loop, and leaving the loop ends it. */
  execStream(command: string, options?: ExecOptions): AsyncIterable<ExecEvent>;

  /** Pushes `HEAD` to a branch of its `source`, whether or not the agent may. */
  push(request: Fields<"pushWorkspace">): Promise<PushResult>;
}

export function workspaceHandle(transport: Transport, record: WorkspaceRecord): Workspace {
  const { id } = record;
  const readFile: Workspace["readFile"] = (path, options) => transport.download("readFile", { id, path }, options);
  const execStream: Workspace["execStream"] = (command, { signal, ...options } = {}) =>
    transport.feed("execStream", { ...options, id, command }, { signal });
  return {
    ...record,
    ...changing(transport, "Workspace", id),
    update: async (patch) => workspaceHandle(transport, await transport.call("updateWorkspace", { ...patch, id })),
    delete: () => transport.call("deleteWorkspace", { id }),

    listFiles: async (path) => (await transport.call("listFiles", { id, path })).items,
    readFile,
    readText: async (path, options) => textOf(await readFile(path, options)),
    writeFile: async (path, content, { signal, ...options } = {}) =>
      transport.upload("writeFile", { ...options, id, path }, content, { signal }),
    deleteFile: (path) => transport.call("deleteFile", { id, path }),

    exec: (command, options) => execResultOf(execStream(command, options)),
    execStream,

    push: (request) => transport.call("pushWorkspace", { ...request, id }),
  };
}
