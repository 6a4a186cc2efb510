import {
  answerLabels,
  askPlanApproval,
  buildQuestions,
  type DecisionOptions,
  type JsonObject,
  type TurnChannel,
} from "agent-drover/driver";
import { type AcpSession, stringField } from "../acp/index.ts";
import { PlanRequest, QuestionRequest } from "./wire.ts";

/** It tells the model that there is no answer, and the turn goes on. */
const CANCELLED = { outcome: "cancelled" };
/** The label that stands for an answer in the person's own words. */
const OTHER = "Other";

type Answerer = (channel: TurnChannel, params: JsonObject, options: DecisionOptions) => Promise<JsonObject>;

const ANSWERERS = new Map<string, Answerer>([
  ["_x.ai/ask_user_question", askQuestions],
  ["_x.ai/exit_plan_mode", approvePlan],
]);

/** Puts one of Grok's own requests to a person, or returns nothing for any other method. */
export function answerRequest(
  session: AcpSession,
  { method, params, signal }: { method: string; params: JsonObject; signal: AbortSignal },
): Promise<JsonObject> | undefined {
  const answer = ANSWERERS.get(method);
  if (!answer) return undefined;
  const toolCallId = stringField(params, "toolCallId") ?? "";
  const { turn } = session.calls.get(toolCallId) ?? session.originOf(params.sessionId) ?? {};
  const stale = !turn || turn.signal.aborted || session.calls.wasStopped(toolCallId);
  return stale ? Promise.resolve(CANCELLED) : answer(turn, params, { signal });
}

async function askQuestions(channel: TurnChannel, params: JsonObject, options: DecisionOptions): Promise<JsonObject> {
  const { toolCallId, questions: asked } = QuestionRequest.parse(params);
  const questions = buildQuestions(
    asked.map(({ question, ...rest }) => ({ ...rest, text: question, allowCustom: true })),
  );
  const outcome = await channel.ask({ toolCallId, purpose: "question", questions }, options);
  if (outcome.status !== "submitted") return CANCELLED;

  const answers = new Map<string, string[]>();
  const annotations = new Map<string, { notes: string }>();
  for (const [index, question] of questions.entries()) {
    const { text: notes, ...chosen } = outcome.answers[index] ?? { questionId: question.id };
    const labels = [...answerLabels(question, chosen), ...(notes ? [OTHER] : [])];
    if (labels.length > 0) answers.set(question.text, labels);
    if (notes) annotations.set(question.text, { notes });
  }
  return { outcome: "accepted", answers: Object.fromEntries(answers), annotations: Object.fromEntries(annotations) };
}

async function approvePlan(channel: TurnChannel, params: JsonObject, options: DecisionOptions): Promise<JsonObject> {
  const { toolCallId, planContent: plan = "" } = PlanRequest.parse(params);
  const { approved, feedback } = await askPlanApproval(channel, { toolCallId, plan }, options);
  return approved ? { outcome: "approved" } : { ...CANCELLED, feedback };
}
