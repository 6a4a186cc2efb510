import { z } from "zod";
import { ById, pageOf } from "../../resources/common.ts";
import { RuntimeRecord } from "../../resources/runtime.ts";
import { InstallProgress } from "../../workspace/installer.ts";
import { call, feed, singly } from "../operation.ts";

export const runtimeOperations = {
  listRuntimes: call({
    summary: "What each runtime can do",
    input: z.strictObject({}),
    output: pageOf(RuntimeRecord),
    run: async (host) => ({ items: await host.runtimes.list() }),
  }),
  installRuntime: call({
    summary: "Install a runtime's pinned CLI, or join the install that is running",
    status: 202,
    input: ById,
    output: InstallProgress,
    run: async (host, { id }) => host.runtimes.install(id).snapshot(),
  }),
  getInstall: call({
    summary: "How far an install is",
    input: ById,
    output: InstallProgress,
    run: async (host, { id }) => host.runtimes.task(id).snapshot(),
  }),
  followInstall: feed({
    summary: "An install's progress, up to its end",
    input: ById,
    output: InstallProgress,
    run: async (host, { id }) => singly(host.runtimes.task(id).progress),
  }),
};
