import type { StandbyProvider } from "agent-drover/driver";
import { leaseAppServer } from "./app-server.ts";
import { closeSession, openSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";

export const standby: StandbyProvider<CodexSettings> = {
  async open(thread, signal): Promise<void> {
    using lease = await leaseAppServer(thread.agent, signal);
    await openSession(lease.client, thread, signal);
  },
  release: closeSession,
};
