import type { JsonObject, ThreadForker } from "agent-drover/driver";
import { leaseSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

export const fork: ThreadForker<CodexSettings> = {
  async fork({ source, target, anchor, signal }): Promise<JsonObject> {
    // The goal stays with the source.
    const { threadId, instructions } = stateOf(source);
    if (!threadId) return {};
    using lease = await leaseSession(target, signal, { state: { threadId, instructions }, anchor });
    return lease.session.state;
  },
};
