import type { StandbyProvider } from "agent-drover/driver";
import { openSession } from "./open.ts";
import type { Settings } from "./settings.ts";

export const standby: StandbyProvider<Settings> = {
  async open(thread, signal): Promise<void> {
    using _lease = await openSession(thread, { signal });
  },

  /** A thread's process is its own, and the host ends it with the thread. */
  async release(): Promise<void> {},
};
