import { z } from "zod";

export const ApprovalStatus = z.enum(["pending", "approved", "rejected", "expired", "cancelled"]);
export type ApprovalStatus = z.infer<typeof ApprovalStatus>;

export const ApprovalOptionId = z.enum(["allow_once", "allow_thread", "reject"]);
export type ApprovalOptionId = z.infer<typeof ApprovalOptionId>;

/** A permission question about one tool call. `input` holds the command or the diff that a person needs to see. */
export const ApprovalCall = z.object({
  toolCallId: z.string(),
  toolName: z.string(),
  input: z.unknown(),
  description: z.string().optional().describe("Why the runtime asks, in its own words."),
});
export type ApprovalCall = z.infer<typeof ApprovalCall>;

/** Only `approved` lets the call run, and just once: the host keeps grants for the thread. */
export interface ApprovalOutcome {
  readonly status: Exclude<ApprovalStatus, "pending">;
  /** For the agent to read. */
  readonly reason?: string;
}

export const Question = z.object({
  id: z.string(),
  text: z.string(),
  kind: z.enum(["single_select", "multi_select", "text", "number", "boolean"]),
  options: z.array(z.object({ id: z.string(), label: z.string(), description: z.string().optional() })).optional(),
  allowCustom: z.boolean().optional().describe("A select also takes free `text`."),
  required: z.boolean().optional(),
  secret: z.boolean().optional().describe("The answer reaches the agent and is never shown or stored in plain text."),
  constraints: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("JSON Schema keywords that the answer must meet, such as `minimum`, `maxLength` or `format`."),
});
export type Question = z.infer<typeof Question>;

/** One card of questions. Ids run `q1`, `q2`, and `q1.o1`, `q1.o2` for options. */
export const Questionnaire = z.object({
  toolCallId: z.string().optional(),
  purpose: z.enum(["question", "plan", "form", "url"]),
  message: z.string().optional().describe("Markdown to show above the questions, such as the plan to approve."),
  url: z.string().optional().describe("An http(s) page that the person is asked to visit."),
  questions: z.array(Question),
});
export type Questionnaire = z.infer<typeof Questionnaire>;

export const Answer = z.strictObject({
  questionId: z.string(),
  optionIds: z.array(z.string()).optional(),
  text: z.string().optional(),
  value: z.union([z.number(), z.boolean()]).optional(),
  skipped: z.boolean().optional(),
});
export type Answer = z.infer<typeof Answer>;

/** `declined`: someone chose not to answer. `cancelled`: nobody could be asked, or the request ended. */
export const QuestionStatus = z.enum(["pending", "submitted", "declined", "expired", "cancelled"]);
export type QuestionStatus = z.infer<typeof QuestionStatus>;

export type QuestionOutcome =
  /** Checked, with one answer for each question, in their order. */
  | { readonly status: "submitted"; readonly answers: readonly Answer[] }
  | { readonly status: Exclude<QuestionStatus, "pending" | "submitted">; readonly reason?: string };

export interface DecisionOptions {
  /** Abort it when the agent withdraws the request or its process ends: the card is cancelled. */
  readonly signal?: AbortSignal;
}
