import { randomUUID } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import { DroverError, Failure, messageOf } from "../../port/errors.ts";
import type { ProcessExit, SpawnOptions, WorkspaceProcess } from "../../port/workspace.ts";
import { outOfMemory } from "../backends/limits.ts";
import type { Limits } from "../spec.ts";
import type { Link } from "./link.ts";

/** Starts a process through a container's bridge. */
export async function spawnLinked(
  link: Link,
  options: Required<SpawnOptions>,
  container: { readonly tag: string; readonly limits?: Limits },
): Promise<WorkspaceProcess> {
  const { command, args, env, cwd } = options;
  const tag = `${container.tag}.${randomUUID()}`;
  const [stdin, stdout, stderr] = [link.channel("in"), link.channel("out"), link.channel("out")];
  const outputs = { stdout: endQuietly(stdout.stream), stderr: endQuietly(stderr.stream) };
  const channels = { stdin: stdin.id, stdout: stdout.id, stderr: stderr.id };
  const { pid } = await link.call("spawn", { tag, command, args, env, cwd, channels }).catch((cause: DroverError) => {
    if (cause instanceof Failure) throw cause;
    throw new DroverError(cause.code, `Cannot start ${command}: ${cause.message}`, { cause });
  });

  let killed = false;
  const exited = link.call("wait", { tag }).then(
    ({ outOfMemory: starved, ...exit }): ProcessExit =>
      starved && !killed ? { ...exit, failure: outOfMemory(container.limits) } : exit,
    (error): ProcessExit => ({
      failure: error instanceof Failure ? error : new Failure("workspace_unavailable", messageOf(error)),
    }),
  );
  // A call fails this way only once the container is gone, and the process with it.
  const unlessGone = (error: unknown): void => {
    if (link.open) throw error;
  };
  return {
    stdin: stdin.stream,
    ...outputs,
    exited,
    async signal(signal): Promise<void> {
      await link.call("signal", { tag, signal }).catch(unlessGone);
    },
    async kill(): Promise<void> {
      killed = true;
      await link.call("kill", { tag, pid }).catch(unlessGone);
      await exited;
    },
  };
}

/** However a channel closes, its reader sees a plain end: `exited` tells why. */
function endQuietly(channel: Readable): Readable {
  const output = new PassThrough();
  channel.once("close", () => output.end()).pipe(output);
  return output.once("close", () => channel.resume());
}
