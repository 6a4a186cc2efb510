import type { StandbyProvider } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";

export function acpStandby<Settings>(core: AcpCore<Settings>): StandbyProvider<Settings> {
  return {
    async open(thread, signal): Promise<void> {
      using _ = await core.open(thread, signal);
    },
    release: (thread) => core.release(thread),
  };
}
