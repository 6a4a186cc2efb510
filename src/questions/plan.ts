import type { TurnChannel } from "../port/context.ts";
import type { DecisionOptions, Questionnaire, QuestionOutcome } from "../port/decisions.ts";
import { buildQuestions } from "./build.ts";

export interface PlanProposal {
  readonly toolCallId?: string;
  readonly plan: string;
}

export interface PlanVerdict {
  readonly approved: boolean;
  readonly feedback?: string;
}

/** Shows a plan, and waits for the answer. */
export async function askPlanApproval(
  channel: Pick<TurnChannel, "ask">,
  proposal: PlanProposal,
  options?: DecisionOptions,
): Promise<PlanVerdict> {
  return planVerdict(await channel.ask(planCard(proposal), options));
}

export function planCard({ toolCallId, plan }: PlanProposal): Questionnaire {
  const questions = buildQuestions([
    { text: "Go ahead with this plan?", options: ["Approve", "Keep planning"], allowCustom: true, required: true },
  ]);
  return { toolCallId, purpose: "plan", message: plan, questions };
}

/** Only `q1.o1` approves a plan. Free text, or the reason for declining the card, is feedback. */
export function planVerdict(outcome: QuestionOutcome): PlanVerdict {
  const answer = outcome.status === "submitted" ? outcome.answers[0] : undefined;
  const feedback = outcome.status === "declined" ? outcome.reason : answer?.text;
  return { approved: answer?.optionIds?.[0] === "q1.o1", ...(feedback && { feedback }) };
}
