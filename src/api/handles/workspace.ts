import type { WorkspaceRecord } from "../../resources/workspace.ts";
import type { Transport } from "../transport.ts";
import type { Fields } from "./fields.ts";

/** A container and its lasting files. Its fields are as they were when it was read. */
export interface Workspace extends WorkspaceRecord {
  /** In force from the next turn. `null` clears a field. */
  update(patch: Fields<"updateWorkspace">): Promise<Workspace>;
  /** Deletes its files, but never a directory that you supplied. Its threads stay readable. */
  delete(): Promise<void>;
}

export function workspaceHandle(transport: Transport, record: WorkspaceRecord): Workspace {
  const { id } = record;
  return {
    ...record,
    update: async (patch) => workspaceHandle(transport, await transport.call("updateWorkspace", { ...patch, id })),
    delete: () => transport.call("deleteWorkspace", { id }),
  };
}
