import { type ChildProcess, spawn as spawnChild } from "node:child_process";
import { once } from "node:events";
import { access } from "node:fs/promises";
import type { ServerHttp2Stream } from "node:http2";
import type { Readable } from "node:stream";
import { takeChannel } from "./channels.ts";
import { countMemoryKills } from "./memory.ts";
import { options } from "./options.ts";
import { killTree, TAG_VARIABLE } from "./process-tree.ts";
import type { CallReply, CallRequest } from "./protocol.ts";

/** How long the outputs stay open after an exit, when a descendant still holds them. */
const LINGER_MS = 200;
/** More than a pipe holds, so all that the process itself wrote gets through. */
const LINGER_BYTES = 4 * 2 ** 20;

const SHELL_CHILD_KILLED = 137;

const children = new Map<string, { child: ChildProcess; exit: Promise<CallReply<"wait">> }>();

export async function spawn({
  tag,
  command,
  args,
  env,
  cwd,
  channels,
}: CallRequest<"spawn">): Promise<{ pid: number }> {
  const stdin = takeChannel(channels.stdin);
  const stdout = takeChannel(channels.stdout).resume();
  const stderr = takeChannel(channels.stderr).resume();
  try {
    // Otherwise a missing directory is reported as a missing command.
    await access(cwd);
    const killsBefore = countMemoryKills(options.memoryEvents);
    // `detached` gives it a session of its own, and so no controlling terminal.
    const child = spawnChild(command, args, { cwd, env: { ...env, [TAG_VARIABLE]: tag }, detached: true });
    const exit = new Promise<CallReply<"wait">>((resolve) => {
      child.once("exit", (code, signal) => {
        const killed = signal === "SIGKILL" || code === SHELL_CHILD_KILLED;
        const outOfMemory = killed && countMemoryKills(options.memoryEvents) > killsBefore;
        resolve({ code: code ?? undefined, signal: signal ?? undefined, outOfMemory });
      });
    });
    await once(child, "spawn");
    children.set(tag, { child, exit });
    stdin.pipe(child.stdin.on("error", () => {})).once("close", () => stdin.resume());
    stdin.once("close", () => child.stdin.end());
    forward(child.stdout, stdout, exit);
    forward(child.stderr, stderr, exit);
    void exit.then(() => stdin.resume().close());
    return { pid: child.pid as number };
  } catch (error) {
    for (const stream of [stdin, stdout, stderr]) stream.resume().close();
    throw error;
  }
}

export async function wait({ tag }: CallRequest<"wait">): Promise<CallReply<"wait">> {
  const exit = await children.get(tag)?.exit;
  children.delete(tag);
  return exit ?? {};
}

export async function signal({ tag, signal }: CallRequest<"signal">): Promise<null> {
  children.get(tag)?.child.kill(signal);
  return null;
}

export async function kill({ tag, pid }: CallRequest<"kill">): Promise<null> {
  const child = children.get(tag)?.child;
  await killTree({ tag, leader: { pid, running: child?.exitCode === null && child.signalCode === null } });
  return null;
}

function forward(output: Readable, channel: ServerHttp2Stream, exit: Promise<unknown>): void {
  let allowance = 0;
  const finish = (): void => {
    // What comes later is dropped, so that a descendant neither blocks nor dies of a broken pipe.
    output.off("data", send).resume();
    channel.end();
  };
  const send = (chunk: Buffer): void => {
    if (channel.write(chunk)) return;
    allowance -= chunk.length;
    if (allowance < 0) output.pause();
  };
  output.on("data", send).once("close", finish).on("error", finish);
  channel.on("drain", () => output.resume()).once("close", finish);
  void exit.then(() => {
    allowance = LINGER_BYTES;
    output.resume();
    // On a busy machine the timer may be due before the pipe was polled.
    setTimeout(() => setImmediate(finish), LINGER_MS);
  });
}
