import { text as readAll } from "node:stream/consumers";
import type { Drover, StoredEvent, Turn } from "../api/types.ts";
import { revealControls } from "../chat/describe.ts";
import { DroverError } from "../port/errors.ts";
import { askOnce } from "./ask.ts";
import { EXIT, reportError } from "./exit.ts";
import { Cards } from "./terminal/cards.ts";
import { needsData, openThread, type ThreadFlags } from "./terminal/open-thread.ts";
import { reach } from "./terminal/reach.ts";
import { hasTerminal } from "./terminal/screen.ts";
import { paint } from "./terminal/text.ts";
import { View } from "./terminal/view.ts";

export type RunFlags = ThreadFlags & { readonly prompt?: string; readonly json?: boolean };

export async function run(given: RunFlags): Promise<void> {
  await using reached = await reach(given, { needsData: needsData(given) });
  const { drover, isKept } = reached;
  const flags = await placeArguments(drover, given);
  const prompt = await promptOf(flags);
  await using opened = await openThread(drover, flags);

  const turn = await opened.thread.prompt(prompt, { canAsk: hasTerminal() });
  const stop = (): void => void turn.interrupt().catch(reportError);
  process.once("SIGINT", stop).once("SIGTERM", stop).once("SIGHUP", stop);
  // Nobody is reading any more, as after `| head`.
  process.stdout.on("error", stop);
  await show(drover, turn, flags);

  const { status, error } = await turn.result();
  if (isKept && !flags.thread) process.stderr.write(`${paint("dim", `To go on: --thread ${turn.threadId}`)}\n`);
  if (error) reportError(error);
  else if (status === "interrupted") process.exitCode = EXIT.interrupted;
}

/** A thread or an agent has its runtime already, so there a lone argument that names no runtime is the prompt. */
async function placeArguments(drover: Drover, flags: RunFlags): Promise<RunFlags> {
  const { runtime, prompt, thread, agent } = flags;
  if (runtime === undefined || prompt !== undefined || !(thread ?? agent)) return flags;
  const isRuntime = (await drover.listRuntimes()).some(({ id }) => id === runtime);
  return isRuntime ? flags : { ...flags, runtime: undefined, prompt: runtime };
}

async function promptOf({ prompt }: RunFlags): Promise<string> {
  const isPiped = prompt === "-" || (prompt === undefined && !process.stdin.isTTY);
  const text = isPiped ? await readAll(process.stdin) : prompt;
  if (text?.trim()) return text;
  throw new DroverError(
    "invalid_request",
    'Give a prompt, as in: drover run codex "Fix the test". It can also come on stdin.',
  );
}

/** The agent's words go to stdout and all else to stderr, so the answer can be piped. */
async function show(drover: Drover, turn: Turn, { json }: RunFlags): Promise<void> {
  const view = new View({ words: (text) => process.stdout.write(text), notes: (text) => process.stderr.write(text) });
  const cards = new Cards(drover, { note: (text) => view.note(text), ask: askOnce });
  try {
    for await (const event of turn) {
      // JSON leaves some control characters as they are. Spelt out, they are the same JSON.
      if (json) process.stdout.write(`${revealControls(JSON.stringify(event))}\n`);
      else view.show(event);
      if (hasTerminal()) cards.take(event);
      else view.note(refusalIn(event));
    }
  } finally {
    cards.withdrawAll();
  }
}

function refusalIn(event: StoredEvent): string | undefined {
  if (!("decisionId" in event) || event.decidedBy !== "drover:system") return undefined;
  if (event.type === "user_input_request") return "A question went unanswered, because there is no terminal to ask on.";
  if (event.status !== "rejected") return undefined;
  return "Denied, because there is no terminal to ask on. To let it run, pass --approvals allow.";
}
