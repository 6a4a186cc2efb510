import { z } from "zod";
import { ById, pageOf } from "../../resources/common.ts";
import {
  NewWorkspace,
  PushRequest,
  PushResult,
  WorkspacePatch,
  WorkspaceQuery,
  WorkspaceRecord,
} from "../../resources/workspace.ts";
import { call } from "../operation.ts";

export const workspaceOperations = {
  createWorkspace: call({
    summary: "Create a workspace",
    status: 201,
    input: NewWorkspace,
    output: WorkspaceRecord,
    run: (host, input) => host.workspaces.create(input),
  }),
  listWorkspaces: call({
    summary: "List workspaces",
    input: WorkspaceQuery,
    output: pageOf(WorkspaceRecord),
    run: (host, query) => host.workspaces.list(query),
  }),
  getWorkspace: call({
    summary: "Read a workspace",
    input: ById,
    output: WorkspaceRecord,
    run: (host, { id }) => host.workspaces.get(id),
  }),
  updateWorkspace: call({
    summary: "Change a workspace, from the next turn on",
    input: WorkspacePatch,
    output: WorkspaceRecord,
    run: (host, patch) => host.workspaces.update(patch),
  }),
  pushWorkspace: call({
    summary: "Push a workspace's commits to its source",
    input: PushRequest,
    output: PushResult,
    run: (host, request) => host.workspaces.push(request),
  }),
  expireWorkspace: call({
    summary: "Remove a workspace if its `ttl` has run out, as Drover does by itself",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.workspaces.expire(id),
  }),
  deleteWorkspace: call({
    summary: "Delete a workspace's files, except a directory that you supplied. Its threads stay readable",
    status: 204,
    input: ById,
    output: z.void(),
    run: (host, { id }) => host.workspaces.delete(id),
  }),
};
