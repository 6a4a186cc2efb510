import type { TurnChannel } from "../port/context.ts";
import type { DecisionOptions } from "../port/decisions.ts";
import { buildQuestions } from "./build.ts";

/** Shows a plan. Only `q1.o1` approves it; free text, or the reason for declining the card, is feedback. */
export async function askPlanApproval(
  channel: Pick<TurnChannel, "ask">,
  { toolCallId, plan }: { readonly toolCallId?: string; readonly plan: string },
  options?: DecisionOptions,
): Promise<{ approved: boolean; feedback?: string }> {
  const questions = buildQuestions([
    { text: "Go ahead with this plan?", options: ["Approve", "Keep planning"], allowCustom: true, required: true },
  ]);
  const outcome = await channel.ask({ toolCallId, purpose: "plan", message: plan, questions }, options);
  const answer = outcome.status === "submitted" ? outcome.answers[0] : undefined;
  const feedback = outcome.status === "declined" ? outcome.reason : answer?.text;
  return { approved: answer?.optionIds?.[0] === "q1.o1", ...(feedback && { feedback }) };
}
