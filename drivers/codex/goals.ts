import {
  DroverError,
  Failure,
  type Goal,
  type GoalProvider,
  type TurnInput,
  type TurnResult,
} from "agent-drover/driver";
import { historyMessage } from "./input.ts";
import type { Session } from "./session.ts";
import { findSession, inspectSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";
import { stateOf } from "./state.ts";

const MAX_OBJECTIVE_CHARACTERS = 4000;

export const goals: GoalProvider<CodexSettings> = {
  async read(thread): Promise<Goal | undefined> {
    const session = await findSession(thread);
    const { goal } = session?.turn ? session.state : stateOf(thread);
    // An active goal with no turn was cut off by a crash. It is paused before its thread is resumed.
    return goal?.status === "active" && !session?.turn ? { ...goal, status: "paused" } : goal;
  },

  async control(thread, action, signal): Promise<void> {
    if (!stateOf(thread).goal) return;
    await inspectSession(thread, signal, async (session) => {
      await (action === "pause" ? session.pauseGoal() : session.clearGoal());
      await session.save();
    });
  },
};

/** The command's way to `control`. Nobody means "pause" or "clear" as an objective. */
export async function endGoal(
  { thread, signal, emit }: TurnInput<CodexSettings>,
  action: "pause" | "clear",
): Promise<TurnResult> {
  const goal = await goals.read(thread);
  await goals.control(thread, action, signal);
  emit({ type: "goal_update", goal: (action === "pause" && goal) || null });
  return { stopReason: "end_turn" };
}

/** Sets the goal, or takes up a paused one. Codex then starts native turns by itself, with the thread's last settings. */
export async function pursueGoal(session: Session, args = "", context?: string): Promise<void> {
  const objective = args.trim();
  const resumes = objective.toLowerCase() === "resume";
  if (session.planMode) throw new Failure("goal_requires_default_mode", "Leave plan mode to pursue a goal.");
  if (!objective) throw new Failure("command_unavailable", 'The goal command needs an objective, or "resume".');
  if (resumes && !session.state.goal) throw new Failure("command_unavailable", "The thread has no goal to resume.");
  // Codex would refuse it too, but only once the old goal is gone.
  if ([...objective].length > MAX_OBJECTIVE_CHARACTERS)
    throw new DroverError(
      "invalid_request",
      `Codex takes an objective of at most ${MAX_OBJECTIVE_CHARACTERS} characters.`,
    );
  await session.applySettings();
  if (context) await session.request("thread/inject_items", { items: [historyMessage("user", context)] });
  // A new objective would otherwise inherit what the old one spent.
  if (!resumes && session.state.goal) await session.clearGoal();
  await session.setGoal({ objective: resumes ? undefined : objective, status: "active", origin: "user" });
}
