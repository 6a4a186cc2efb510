import type { Compactor, TurnResult } from "agent-drover/driver";
import { applyChoices } from "../../acp/index.ts";
import { core } from "../extension.ts";
import type { GrokSettings } from "../settings.ts";

export const compaction: Compactor<GrokSettings> = {
  async compact(input): Promise<TurnResult> {
    using lease = await core.openExisting(input.thread, input.signal);
    const { session } = lease;
    await applyChoices(session, input.thread, input.signal);
    try {
      await session.runTurn(input, () => session.request("_x.ai/compact_conversation", {}, { timeoutMs: undefined }));
      return { stopReason: "end_turn" };
    } finally {
      await session.save();
    }
  },
};
