import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { onAbort } from "../port/abort.ts";
import { DroverError, type ErrorCode } from "../port/errors.ts";
import { publicMessage } from "../port/public-message.ts";
import { tailBytes } from "../port/utf8.ts";
import type { WorkspaceProcess } from "../port/workspace.ts";
import { execResultOf } from "../resources/exec-result.ts";
import type { ExecEvent, ShellCommand } from "../resources/workspace-files.ts";
import type { RunningWorkspace } from "./running.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;
const QUOTED_BYTES = 1500;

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

/** Runs a command of Drover's own and returns its output. If it fails, the error has the end of what it said. */
export async function runToSuccess(
  workspace: RunningWorkspace,
  command: ShellCommand,
  { what, code }: { readonly what: string; readonly code: ErrorCode },
): Promise<string> {
  const { exitCode, signal, timedOut, error, stdout, stderr } = await execResultOf(
    await startCommand(workspace, command),
  );
  if (exitCode === 0) return stdout;
  const how = timedOut ? "ran out of time" : signal ? `was ended by ${signal}` : `failed with exit code ${exitCode}`;
  const said = error?.message ?? tailBytes(stderr.trim() || stdout.trim(), QUOTED_BYTES);
  throw new DroverError(code, publicMessage(`${what} ${how}. ${said}`), { details: { exitCode, timedOut } });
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
