import { type Compactor, type TurnResult, unsupported } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";
import { applyChoices, sendPrompt } from "../prompt.ts";
import type { AcpSession } from "../session.ts";
import { commandBlocks } from "../translate/prompt-blocks.ts";
import type { AcpTurn } from "../turn.ts";
import { commandsOf } from "./commands.ts";

export function acpCompaction<Settings>(core: AcpCore<Settings>): Compactor<Settings> {
  return {
    async compact(input): Promise<TurnResult> {
      const { thread, signal } = input;
      using lease = await core.openExisting(thread, signal);
      const { session } = lease;
      const compact = session.hooks.compact?.bind(session.hooks) ?? (await byCommand(session, signal));
      await applyChoices(session, thread, signal);
      try {
        return await session.runTurn(input, compact);
      } finally {
        // Instructions that went into a prompt may be summarized away, so the next one repeats them.
        await session.save({ instructed: undefined });
      }
    },
  };
}

/** ACP has no method for it. An agent that compacts on request has a command for that. */
async function byCommand(session: AcpSession, signal: AbortSignal): Promise<(turn: AcpTurn) => Promise<TurnResult>> {
  const command = (await commandsOf(session, signal)).find(({ kind }) => kind === "operation");
  if (!command) throw unsupported(session.connection.extension.runtime, "compaction");
  return async (turn) => {
    const run = sendPrompt(session, turn, commandBlocks(command));
    return run.finish(await run.send());
  };
}
