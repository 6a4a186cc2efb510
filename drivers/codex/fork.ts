import type { JsonObject, ThreadForker } from "agent-drover/driver";
import { leaseAppServer } from "./app-server.ts";
import { openSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

export const fork: ThreadForker<CodexSettings> = {
  async fork({ source, target, anchor, signal }): Promise<JsonObject> {
    // The goal stays with the source.
    const { threadId, instructions } = stateOf(source);
    if (!threadId) return {};
    using lease = await leaseAppServer(target.agent, signal);
    const session = await openSession(lease.client, target, signal, { state: { threadId, instructions }, anchor });
    return session.state;
  },
};
