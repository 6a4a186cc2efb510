import type { StandbyProvider } from "agent-drover/driver";
import { closeSession, leaseSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";

export const standby: StandbyProvider<CodexSettings> = {
  async open(thread, signal): Promise<void> {
    using _lease = await leaseSession(thread, signal);
  },
  release: closeSession,
};
