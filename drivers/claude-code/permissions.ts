import { stripVTControlCharacters } from "node:util";
import {
  answerLabels,
  askPlanApproval,
  buildQuestions,
  type DecisionOptions,
  type JsonObject,
} from "agent-drover/driver";
import { z } from "zod";
import { workingMode } from "./modes.ts";
import { isToolOf, toolCall } from "./translate/tool-calls.ts";
import type { Turn } from "./turn.ts";
import type { PermissionRequest } from "./wire.ts";

export type Permission =
  | { behavior: "allow"; updatedInput?: JsonObject; updatedPermissions?: JsonObject[] }
  | { behavior: "deny"; message: string };

const Questions = z.array(
  z.object({
    question: z.string(),
    header: z.string().optional(),
    multiSelect: z.boolean().optional(),
    options: z.array(z.object({ label: z.string(), description: z.string().optional() })).optional(),
  }),
);

export interface PermissionContext extends DecisionOptions {
  readonly turn: Turn;
  /** The call that started the sub-agent which asks. */
  readonly parentToolCallId?: string;
  /** Whether the thread is in `bypassPermissions`, and not planning. */
  readonly bypass: boolean;
}

/** Answers `can_use_tool`, which carries the CLI's approvals, its questions and its plans. */
export async function decidePermission(request: PermissionRequest, context: PermissionContext): Promise<Permission> {
  const { tool_name: name, input } = request;
  if (name === "AskUserQuestion") return askQuestions(input, context);
  if (name === "ExitPlanMode") return reviewPlan(input, context);
  if (context.bypass || isToolOf(context.turn.thread.tools?.name, name)) return { behavior: "allow" };
  return askApproval(request, context);
}

async function askApproval(request: PermissionRequest, context: PermissionContext): Promise<Permission> {
  const { tool_use_id: id, tool_name: name, input, decision_reason: why } = request;
  const { turn, signal, parentToolCallId } = context;
  turn.emit(...turn.translator.startCall({ id, name, input }, parentToolCallId));
  const call = toolCall(name, input, turn.thread.agent.workspace.root);
  const description = why && stripVTControlCharacters(why);
  const { status, reason } = await turn.approve({ toolCallId: id, ...call, description }, { signal });
  if (status === "approved") return { behavior: "allow" };
  return deny(status === "rejected" ? "The user rejected this call." : "Nobody approved this call.", reason);
}

async function askQuestions(input: JsonObject, { turn, signal }: PermissionContext): Promise<Permission> {
  const asked = Questions.parse(input.questions);
  const questions = buildQuestions(asked.map((it) => ({ ...it, text: it.question, allowCustom: true })));
  const outcome = await turn.ask({ purpose: "question", questions }, { signal });
  if (outcome.status !== "submitted")
    return deny(outcome.status === "declined" ? "The user declined to answer." : "Nobody answered.", outcome.reason);
  const answers = questions
    .map((question, index) => [asked[index]?.question, answerLabels(question, outcome.answers[index]).join(", ")])
    .filter(([, answer]) => answer);
  return { behavior: "allow", updatedInput: { ...input, answers: Object.fromEntries(answers) } };
}

/** A model that wrote no plan file has given the plan in its reply. */
async function reviewPlan(input: JsonObject, { turn, signal }: PermissionContext): Promise<Permission> {
  const plan = typeof input.plan === "string" ? input.plan : (turn.translator.lastText ?? "");
  const { approved, feedback } = await askPlanApproval(turn, { plan }, { signal });
  if (!approved) return deny("The plan was not approved. Stay in plan mode.", feedback);
  turn.emit({ type: "mode_update", planMode: false });
  const setMode = { type: "setMode", mode: workingMode(turn.thread), destination: "session" };
  return { behavior: "allow", updatedPermissions: [setMode] };
}

export function deny(verdict: string, reason?: string): Permission {
  return { behavior: "deny", message: reason ? `${verdict} Reason: ${reason}` : verdict };
}
