import { pipeline } from "node:stream/promises";
import { DroverError } from "../port/errors.ts";
import type { WorkspaceProcess } from "../port/workspace.ts";
import { StderrTail } from "../process/stderr-tail.ts";
import type { RunningWorkspace } from "./running.ts";

/** Copies a project whole, with what git ignores. Each `tar` runs in its own workspace, and the host only joins them. */
export async function copyProject(from: RunningWorkspace, to: RunningWorkspace): Promise<void> {
  using _from = from.hold();
  using _to = to.hold();
  const mounted = from.foreignPaths.map((path) => `--exclude=./${path}`);
  const packer = await from.spawn({ command: "tar", args: ["-cf", "-", "--format=posix", ...mounted, "."] });
  try {
    const unpacker = await to.spawn({ command: "tar", args: ["-xpf", "-", "--no-same-owner"] });
    unpacker.stdout.resume();
    pipeline(packer.stdout, unpacker.stdin).catch(() => {});
    await Promise.all([succeed(packer), succeed(unpacker)]);
  } finally {
    await packer.kill();
  }
}

async function succeed(tar: WorkspaceProcess): Promise<void> {
  const stderr = new StderrTail(tar);
  const exit = await tar.exited;
  if (exit.code === 0) return;
  await stderr.ended;
  throw new DroverError("setup_failed", `Copying the workspace failed. ${stderr.explain("tar", exit).message}`);
}
