import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { onAbort } from "../port/abort.ts";
import type { WorkspaceProcess } from "../port/workspace.ts";
import type { ExecEvent, ShellCommand } from "../resources/workspace-files.ts";
import type { RunningWorkspace } from "./running.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;

/**
 * Starts a command and gives its output, no faster than it is read. Its time-out, the signal and leaving the loop each
 * end it with all its descendants. After an exit of its own, what it left in the background runs on.
 */
export async function startCommand(
  workspace: RunningWorkspace,
  { command, args, env, cwd, stdin, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS }: ShellCommand,
  signal?: AbortSignal,
): Promise<AsyncIterable<ExecEvent>> {
  signal?.throwIfAborted();
  const child = await workspace.spawn({
    ...(args ? { command, args } : { command: "sh", args: ["-c", command] }),
    env,
    cwd: cwd && (await workspace.files.confine(cwd)),
  });
  child.stdin.end(stdin);

  const hold = workspace.hold();
  const kill = (): void => void child.kill().catch(() => {});
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    kill();
  }, timeoutSeconds * 1000);
  const listening = onAbort(signal, kill);
  let hasExited = false;
  void child.exited.then(() => {
    hasExited = true;
    clearTimeout(timer);
    listening[Symbol.dispose]();
    hold[Symbol.dispose]();
  });

  return (async function* follow(): AsyncGenerator<ExecEvent> {
    try {
      yield* outputOf(child);
      const { code, signal: endedBy, failure } = await child.exited;
      signal?.throwIfAborted();
      yield { type: "exit", exitCode: code, signal: endedBy, timedOut, error: failure?.toJSON() };
    } finally {
      child.stdout.destroy();
      child.stderr.destroy();
      if (!hasExited) await child.kill();
    }
  })();
}

function outputOf(child: WorkspaceProcess): AsyncIterable<ExecEvent> {
  const events = new PassThrough({ objectMode: true });
  const outputs = (["stdout", "stderr"] as const).map((type) => {
    const labelled = child[type].setEncoding("utf8").map((text: string): ExecEvent => ({ type, text }));
    labelled.pipe(events, { end: false });
    return finished(labelled);
  });
  void Promise.allSettled(outputs).then(() => events.end());
  return events;
}
