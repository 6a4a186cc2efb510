import { RpcError, type SessionEraser } from "agent-drover/driver";
import { leaseAppServer } from "./app-server.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

const GONE = /no rollout found|thread not found/;

/** Codex keeps a thread in its databases as well as in a file, so it is asked. It takes the sub-agents' threads along. */
export const erasure: SessionEraser<CodexSettings> = {
  sessionsOf: (state) => [stateOf({ state }).threadId ?? []].flat(),

  async erase(agent, sessions, signal): Promise<void> {
    using lease = await leaseAppServer(agent, signal);
    for (const threadId of sessions) {
      await lease.client.request("thread/delete", { threadId }, { signal }).catch((error: unknown) => {
        if (!(error instanceof RpcError && GONE.test(error.message))) throw error;
      });
    }
  },
};
