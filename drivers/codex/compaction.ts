import type { Compactor, TurnResult } from "agent-drover/driver";
import { leaseAppServer } from "./app-server.ts";
import { converse } from "./conversation.ts";
import { openSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

export const compaction: Compactor<CodexSettings> = {
  async compact(input): Promise<TurnResult> {
    const { thread, signal } = input;
    if (!stateOf(thread).threadId) return { stopReason: "end_turn" };
    using lease = await leaseAppServer(thread.agent, signal);
    const session = await openSession(lease.client, thread, signal);
    return await converse(session.beginTurn(input, thread), {
      async begin() {
        await session.applySettings();
        await session.request("thread/compact/start");
      },
    });
  },
};
