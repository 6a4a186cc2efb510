import { Goal } from "agent-drover/driver";
import { z } from "zod";
import type { CodexThread } from "./settings.ts";
import type { NativeGoal } from "./wire.ts";

/** What the host keeps for a thread. */
const State = z.object({
  threadId: z.string().optional(),
  /** The digest of the standing instructions that the native history holds. */
  instructions: z.string().optional(),
  /** Codex could not write the latest turn to its history. It tries again only while the thread is open. */
  unsaved: z.boolean().optional(),
  /** As last seen, so that reading it needs no process. */
  goal: Goal.optional(),
});
export type State = z.infer<typeof State>;

export function stateOf(thread: Pick<CodexThread, "state">): State {
  return State.parse(thread.state);
}

export function goalOf({ status, tokenBudget, ...goal }: NativeGoal): Goal {
  const known = Goal.shape.status.safeParse(status.replace("Limited", "_limited")).data;
  return { ...goal, status: known ?? "blocked", tokenBudget: tokenBudget ?? undefined };
}

export function isSameGoal(left: Goal | undefined, right: Goal | undefined): boolean {
  return Goal.keyof().options.every((field) => left?.[field] === right?.[field]);
}
