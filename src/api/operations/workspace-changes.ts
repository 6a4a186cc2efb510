import { Readable } from "node:stream";
import { ById } from "../../resources/common.ts";
import { Changes } from "../../resources/workspace-changes.ts";
import { call, download } from "../operation.ts";

export const changeOperations = {
  getWorkspaceChanges: call({
    summary: "The files that differ from when the workspace was first used",
    input: ById,
    output: Changes,
    run: (host, { id }) => host.workspaces.history.changes({ kind: "workspace", id }),
  }),
  getWorkspaceDiff: download({
    summary: "A workspace's changes, as a diff that `git apply` takes",
    input: ById,
    run: async (host, { id }) => Readable.from(await host.workspaces.history.diff({ kind: "workspace", id })),
  }),
  restoreWorkspace: call({
    summary: "Put a workspace's files back to its start. The reply is what that changed",
    input: ById,
    output: Changes,
    run: (host, { id }) => host.workspaces.history.restore({ kind: "workspace", id }),
  }),
  getTurnChanges: call({
    summary: "The files that changed during a turn, so far",
    input: ById,
    output: Changes,
    run: (host, { id }) => host.workspaces.history.changes({ kind: "turn", id }),
  }),
  getTurnDiff: download({
    summary: "A turn's changes, as a diff that `git apply` takes",
    input: ById,
    run: async (host, { id }) => Readable.from(await host.workspaces.history.diff({ kind: "turn", id })),
  }),
  restoreTurn: call({
    summary: "Put the workspace's files back to before a turn. The reply is what that changed",
    input: ById,
    output: Changes,
    run: (host, { id }) => host.workspaces.history.restore({ kind: "turn", id }),
  }),
};
