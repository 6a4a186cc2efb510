import type { ModeMenu, ModeProvider, PlanModeProvider } from "agent-drover/driver";
import type { AcpCore } from "../core.ts";

/** The agent's session modes, less its plan mode, which has a switch of its own. */
export function acpModes<Settings>(core: AcpCore<Settings>): ModeProvider<Settings> {
  return {
    async menu(thread, signal): Promise<ModeMenu> {
      using lease = await core.inspect(thread, signal);
      const { choices } = lease.session;
      const modes = choices.menu("mode")?.values.filter(({ id }) => id !== choices.planModeId) ?? [];
      return { modes, defaultId: choices.defaultOf("mode") };
    },
  };
}

export function acpPlanMode<Settings>(core: AcpCore<Settings>): PlanModeProvider<Settings> {
  return {
    async offered(thread, signal): Promise<boolean> {
      using lease = await core.inspect(thread, signal);
      return lease.session.choices.planModeId !== undefined;
    },
  };
}
