/** Keeps the stored goal and Grok's own in step. */

import { type CommandCall, Failure, type Goal } from "agent-drover/driver";
import type { AcpSession } from "../acp/index.ts";
import type { NativeTurns } from "./native-turns.ts";
import { grokState, remember } from "./state.ts";

export function checkGoalCommand(session: AcpSession, { args = "" }: CommandCall): void {
  const word = args.trim().toLowerCase();
  if (session.thread.planMode) throw new Failure("goal_requires_default_mode", "Leave plan mode to pursue a goal.");
  if (!word) throw new Failure("command_unavailable", 'The goal command needs an objective, or "resume".');
  if (word === "resume" && !grokState(session).goal) {
    throw new Failure("command_unavailable", "The thread has no goal to resume.");
  }
}

/** Grok repeats itself several times a round. */
export function observeGoal(session: AcpSession, goal: Goal | undefined): void {
  const { goal: before, goalDropped } = grokState(session);
  if (goalDropped || JSON.stringify(goal) === JSON.stringify(before)) return;
  remember(session, { goal });
  session.turn?.emit({ type: "goal_update", goal: goal ?? null });
  // A goal's turn is long, and the goal must outlast a crash in it.
  if (session.turn && goal?.status !== before?.status) {
    session.save().catch((error: unknown) => session.thread.agent.log.warn({ error }, "The goal could not be saved"));
  }
}

/** A cancel pauses the goal, which Grok may say only after the turn's end. */
export function pauseRecordedGoal(session: AcpSession): void {
  const { goal } = grokState(session);
  if (goal?.status === "active") observeGoal(session, { ...goal, status: "paused" });
}

/** Before a prompt: clears a goal that was dropped, and pauses one that a crash cut off. */
export async function settleGoal(session: AcpSession, turns: NativeTurns): Promise<void> {
  const { goal, goalDropped } = grokState(session);
  if (goalDropped) {
    await turns.control("/goal clear");
    remember(session, { goalDropped: undefined });
  } else if (goal?.status === "active" && !turns.hasRun) {
    await turns.control("/goal pause");
    pauseRecordedGoal(session);
  }
}
