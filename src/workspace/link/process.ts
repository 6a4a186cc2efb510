import { randomUUID } from "node:crypto";
import { PassThrough, type Readable } from "node:stream";
import { DroverError, Failure, messageOf } from "../../port/errors.ts";
import type { ProcessExit, WorkspaceProcess } from "../../port/workspace.ts";
import { outOfMemory } from "../backends/limits.ts";
import { forward } from "../bridge/forward.ts";
import type { ProcessPipes, SpawnRequest } from "../bridge/protocol.ts";
import type { Limits } from "../spec.ts";
import type { DirectSockets } from "./direct.ts";
import type { Link } from "./link.ts";

interface Place {
  readonly tag: string;
  readonly limits?: Limits;
  /** If given, the process's input and output go over these, and not through the bridge. */
  readonly direct?: DirectSockets;
}

/** A process's input and output, from before its start. */
interface Pipes extends Disposable {
  readonly named: ProcessPipes;
  open(exited: Promise<unknown>): Promise<Pick<WorkspaceProcess, "stdin" | "stdout">>;
}

/** Starts a process through a container's bridge. */
export async function spawnLinked(
  link: Link,
  { command, args, env, cwd }: Pick<SpawnRequest, "command" | "args" | "env" | "cwd">,
  container: Place,
): Promise<WorkspaceProcess> {
  const tag = `${container.tag}.${randomUUID()}`;
  using pipes = container.direct ? directPipes(container.direct) : bridgedPipes(link);
  const errors = link.channel("out");
  const stderr = endQuietly(errors.stream);
  const request = { tag, command, args, env, cwd, pipes: { ...pipes.named, stderr: errors.id } };
  const { pid } = await link.call("spawn", request).catch((cause: DroverError) => {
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
  const kill = async (): Promise<void> => {
    killed = true;
    await link.call("kill", { tag, pid }).catch(unlessGone);
    await exited;
  };
  return {
    ...(await pipes.open(exited).catch((error: unknown) => kill().then(() => Promise.reject(error)))),
    stderr,
    kill,
    exited,
    async signal(signal): Promise<void> {
      await link.call("signal", { tag, signal }).catch(unlessGone);
    },
  };
}

function bridgedPipes(link: Link): Pipes {
  const [stdin, stdout] = [link.channel("in"), link.channel("out")];
  const streams = { stdin: stdin.stream, stdout: endQuietly(stdout.stream) };
  return { named: { stdin: stdin.id, stdout: stdout.id }, open: async () => streams, [Symbol.dispose](): void {} };
}

function directPipes(direct: DirectSockets): Pipes {
  const [input, output] = [direct.expect(), direct.expect()];
  return {
    named: { tickets: [input.ticket, output.ticket] },
    async open(exited): ReturnType<Pipes["open"]> {
      const [stdin, socket] = await Promise.all([input.arrival(), output.arrival()]);
      const stdout = new PassThrough();
      forward(socket, stdout, exited);
      void exited.then(() => stdin.destroy());
      return { stdin, stdout };
    },
    [Symbol.dispose](): void {
      for (const expected of [input, output]) expected[Symbol.dispose]();
    },
  };
}

/** However a channel closes, its reader sees a plain end: `exited` tells why. */
function endQuietly(channel: Readable): Readable {
  const output = new PassThrough();
  channel.once("close", () => output.end()).pipe(output);
  return output.once("close", () => channel.resume());
}
