import { abortable, type Goal, type GoalProvider } from "agent-drover/driver";
import { core } from "../extension.ts";
import { pauseRecordedGoal } from "../goal.ts";
import { GrokSession } from "../session.ts";
import type { GrokSettings } from "../settings.ts";
import { grokState, remember } from "../state.ts";

export const goals: GoalProvider<GrokSettings> = {
  async read(thread): Promise<Goal | undefined> {
    const session = core.peek(thread);
    const { goal } = grokState(session ?? thread);
    // An active goal with no turn was cut off by a crash. It is paused before its thread's next prompt.
    return goal?.status === "active" && !session?.used ? { ...goal, status: "paused" } : goal;
  },

  /** Grok takes its goal commands as prompts, which wait for the running turn. So a cancel pauses, and a clear waits. */
  async control(thread, action, signal): Promise<void> {
    const session = core.peek(thread);
    const { goal } = grokState(session ?? thread);
    if (!goal) return;
    if (goal.status === "active" && session?.used && session.hooks instanceof GrokSession) {
      const { turns } = session.hooks;
      await abortable(session.turn ? turns.cancel() : turns.control("/goal pause"), signal);
      pauseRecordedGoal(session);
    }
    const holder = session ?? { state: thread.state };
    if (action === "clear") remember(holder, { goal: undefined, goalDropped: true });
    await thread.saveState(holder.state);
  },
};
