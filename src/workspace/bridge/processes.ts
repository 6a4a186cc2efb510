import { type ChildProcess, spawn as spawnChild } from "node:child_process";
import { once } from "node:events";
import { accessSync } from "node:fs";
import type { ServerHttp2Stream } from "node:http2";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";
import { takeChannel } from "./channels.ts";
import { dial } from "./direct.ts";
import { forward } from "./forward.ts";
import { countMemoryKills } from "./memory.ts";
import { options } from "./options.ts";
import { killTree, TAG_VARIABLE } from "./process-tree.ts";
import type { CallReply, CallRequest } from "./protocol.ts";

const SHELL_CHILD_KILLED = 137;

const children = new Map<string, { child: ChildProcess; exit: Promise<CallReply<"wait">> }>();

export async function spawn({ tag, command, args, env, cwd, pipes }: CallRequest<"spawn">): Promise<{ pid: number }> {
  const stderr = takeChannel(pipes.stderr).resume();
  const [stdin, stdout] = "tickets" in pipes ? [] : [takeChannel(pipes.stdin), takeChannel(pipes.stdout).resume()];
  const sockets: Socket[] = [];
  try {
    // Otherwise a missing directory is reported as a missing command.
    accessSync(cwd);
    for (const ticket of "tickets" in pipes ? pipes.tickets : []) sockets.push(await dial(ticket));
    const killsBefore = countMemoryKills(options.memoryEvents);
    // `detached` gives it a session of its own, and so no controlling terminal.
    const child = spawnChild(command, args, {
      cwd,
      env: { ...env, [TAG_VARIABLE]: tag },
      detached: true,
      // A copy, because Node pads the list that it is given.
      stdio: [...sockets],
    });
    const exit = new Promise<CallReply<"wait">>((resolve) => {
      child.once("exit", (code, signal) => {
        const killed = signal === "SIGKILL" || code === SHELL_CHILD_KILLED;
        const outOfMemory = killed && countMemoryKills(options.memoryEvents) > killsBefore;
        resolve({ code: code ?? undefined, signal: signal ?? undefined, outOfMemory });
      });
    });
    await once(child, "spawn");
    children.set(tag, { child, exit });
    if (stdin && child.stdin) feed(stdin, child.stdin, exit);
    if (stdout && child.stdout) forward(child.stdout, stdout, exit);
    if (child.stderr) forward(child.stderr, stderr, exit);
    return { pid: child.pid as number };
  } catch (error) {
    for (const stream of [stdin, stdout, stderr]) stream?.resume().close();
    throw error;
  } finally {
    for (const socket of sockets) socket.destroy();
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

function feed(channel: ServerHttp2Stream, input: Writable, exit: Promise<unknown>): void {
  channel.pipe(input.on("error", () => {})).once("close", () => channel.resume());
  channel.once("close", () => input.end());
  void exit.then(() => channel.resume().close());
}
