import { DroverError } from "../port/errors.ts";
import { Conversation } from "./terminal/conversation.ts";
import { needsData, openThread, type ThreadFlags } from "./terminal/open-thread.ts";
import { reach } from "./terminal/reach.ts";
import { hasTerminal } from "./terminal/screen.ts";

export async function chat(flags: ThreadFlags): Promise<void> {
  if (!hasTerminal())
    throw new DroverError("invalid_request", 'A chat needs a terminal. In a script, use "drover run".');
  await using reached = await reach(flags, { needsData: needsData(flags) });
  await using opened = await openThread(reached.drover, flags);
  const thread = await new Conversation(reached.drover, opened.thread).run();
  if (reached.isKept) process.stderr.write(`To go on: --thread ${thread.id}\n`);
}
