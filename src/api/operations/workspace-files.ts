import { z } from "zod";
import { execResultOf } from "../../resources/exec-result.ts";
import {
  DirectoryAddress,
  ExecEvent,
  ExecRequest,
  ExecResult,
  FileAddress,
  FileRecord,
  NewFile,
} from "../../resources/workspace-files.ts";
import { call, download, feed, singly, upload } from "../operation.ts";

export const workspaceFileOperations = {
  listFiles: call({
    summary: "List a directory of a workspace's project",
    input: DirectoryAddress,
    output: z.object({ items: z.array(FileRecord) }),
    run: async (host, address) => ({ items: await host.workspaces.project.list(address) }),
  }),
  readFile: download({
    summary: "Read a file",
    input: FileAddress,
    run: (host, address) => host.workspaces.project.read(address),
  }),
  writeFile: upload({
    summary: "Write a file, whole or not at all. Missing directories are made",
    input: NewFile,
    run: (host, file, { content }) => host.workspaces.project.write(file, content),
  }),
  deleteFile: call({
    summary: "Delete a file, or a directory with all that is in it",
    status: 204,
    input: FileAddress,
    output: z.void(),
    run: (host, address) => host.workspaces.project.delete(address),
  }),
  exec: call({
    summary: "Run a command in a workspace. The reply comes when it has exited",
    input: ExecRequest,
    output: ExecResult,
    run: async (host, request, { signal }) => execResultOf(await host.workspaces.project.exec(request, signal)),
  }),
  execStream: feed({
    summary: "Run a command in a workspace and follow its output. Closing the stream ends it",
    input: ExecRequest,
    output: ExecEvent,
    run: async (host, request, { signal }) => singly(await host.workspaces.project.exec(request, signal)),
  }),
};
