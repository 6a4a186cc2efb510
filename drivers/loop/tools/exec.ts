import { posix } from "node:path";
import type { Readable } from "node:stream";
import {
  type AgentContext,
  defineTool,
  onAbort,
  type Tool,
  type ToolContext,
  type ToolResult,
  toolResult,
} from "agent-drover/driver";
import { z } from "zod";

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
/** Of each stream, this many characters are kept from the start, and as many from the end. */
const KEPT = 7000;
const MAX_PROGRESS = 1024 * 1024;
/** Models write for bash, which a small image may lack. */
const SHELL = ["-c", 'exec "$(command -v bash || echo sh)" -c "$0"'];

const Input = z.object({
  command: z.string().trim().min(1),
  cwd: z.string().nullish().describe("Default: the project's directory."),
  timeoutSeconds: z.number().positive().max(MAX_SECONDS).nullish().describe(`Default: ${DEFAULT_SECONDS}.`),
});

export function execTool(agent: AgentContext): Tool {
  return defineTool({
    name: "exec",
    description: "Runs a shell command, with no terminal and no input. Returns its output and exit code.",
    input: Input,
    permission: "exec",
    // The command's own time-out comes first, and keeps the output so far.
    timeoutMs: (MAX_SECONDS + 60) * 1000,
    run: (input, context) => exec(agent, input, context),
  });
}

async function exec(
  { workspace, home }: AgentContext,
  { command, cwd, timeoutSeconds }: z.infer<typeof Input>,
  { signal, progress }: ToolContext,
): Promise<ToolResult> {
  const child = await workspace.spawn({
    command: "/bin/sh",
    args: [...SHELL, command],
    cwd: posix.resolve(workspace.root, cwd ?? "."),
    env: { HOME: home },
  });
  child.stdin.on("error", () => {}).end();

  let killing: Promise<void> | undefined;
  const kill = (): void => {
    // A workspace that cannot be asked has died, and the command with it.
    killing ??= child.kill().catch(() => {});
  };
  const seconds = timeoutSeconds ?? DEFAULT_SECONDS;
  const timer = setTimeout(kill, seconds * 1000);
  using _interrupt = onAbort(signal, kill);
  const [stdout, stderr, exit] = await Promise.all([
    collect(child.stdout, progress),
    collect(child.stderr, progress),
    child.exited,
  ]).finally(() => clearTimeout(timer));
  await killing;
  if (exit.failure) throw exit.failure;

  const ending = killing
    ? `stopped after ${seconds} s`
    : exit.signal
      ? `killed by ${exit.signal}`
      : `exit code ${exit.code}`;
  return toolResult({
    forModel: [stdout, stderr && `[stderr]\n${stderr}`, `[${ending}]`].filter(Boolean).join("\n"),
    forUser: { stdout, stderr, exitCode: exit.code },
    isError: exit.code !== 0,
  });
}

/** Holds only the two ends of the output, however much there is. */
async function collect(stream: Readable, progress: ToolContext["progress"]): Promise<string> {
  let [head, tail, length] = ["", "", 0];
  for await (const chunk of stream.setEncoding("utf8") as AsyncIterable<string>) {
    if (length < MAX_PROGRESS) progress(chunk);
    const room = Math.max(0, KEPT - length);
    head += chunk.slice(0, room);
    tail = (tail + chunk.slice(room)).slice(-KEPT);
    length += chunk.length;
  }
  if (length <= 2 * KEPT) return head + tail;
  // A cut may fall inside a character, and endpoints refuse half of one.
  return Buffer.from(`${head}\n[... ${length - 2 * KEPT} characters cut ...]\n${tail}`).toString();
}
