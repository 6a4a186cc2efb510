import type { Compactor, TurnResult } from "agent-drover/driver";
import { converse } from "./conversation.ts";
import { leaseSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

export const compaction: Compactor<CodexSettings> = {
  async compact(input): Promise<TurnResult> {
    const { thread, signal } = input;
    if (!stateOf(thread).threadId) return { stopReason: "end_turn" };
    using lease = await leaseSession(thread, signal);
    const { session } = lease;
    return await converse(session.beginTurn(input, thread), {
      async begin() {
        await session.applySettings();
        await session.request("thread/compact/start");
      },
    });
  },
};
