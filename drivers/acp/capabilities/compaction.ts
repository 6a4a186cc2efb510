import { type Compactor, type TurnResult, unsupported } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";
import { applyChoices, sendPrompt } from "../prompt.ts";
import { commandBlocks } from "../translate/prompt-blocks.ts";
import { commandsOf } from "./commands.ts";

/** ACP has no method for it. An agent that compacts on request has a command for that. */
export function acpCompaction<Settings>(core: AcpCore<Settings>): Compactor<Settings> {
  return {
    async compact(input): Promise<TurnResult> {
      const { thread, signal } = input;
      using lease = await core.openExisting(thread, signal);
      const { session } = lease;
      const command = (await commandsOf(session, signal)).find(({ kind }) => kind === "operation");
      if (!command) throw unsupported(core.extension.runtime, "compaction");
      await applyChoices(session, thread, signal);
      try {
        return await session.runTurn(input, async (turn) => {
          const run = sendPrompt(session, turn, commandBlocks(command));
          return run.finish(await run.send());
        });
      } finally {
        // Instructions that went into a prompt may be summarized away, so the next one repeats them.
        await session.save({ instructed: undefined });
      }
    },
  };
}
