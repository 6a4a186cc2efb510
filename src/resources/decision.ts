import { z } from "zod";
import {
  Answer,
  ApprovalCall,
  ApprovalOptionId,
  ApprovalStatus,
  Questionnaire,
  QuestionStatus,
} from "../port/decisions.ts";
import { ById, Id, Label, pageFields } from "./common.ts";
import { Actor } from "./turn.ts";

export const DecisionStatus = z.enum([...new Set([...ApprovalStatus.options, ...QuestionStatus.options])]);
export type DecisionStatus = z.infer<typeof DecisionStatus>;

export const DecisionAnswer = ById.extend({
  approve: z.boolean().optional().describe("For an approval: allow once, or reject. False also declines a question."),
  optionId: ApprovalOptionId.optional(),
  answers: z.array(Answer).max(200).optional(),
  reason: z.string().max(10_000).optional().describe("Why not. The agent reads it."),
  actor: Actor.optional(),
}).refine(
  ({ approve, optionId, answers }) => [approve, optionId, answers].filter((given) => given !== undefined).length === 1,
  "Give exactly one of approve, optionId and answers",
);
export type DecisionAnswer = z.infer<typeof DecisionAnswer>;

export const Resolution = z.object({
  decidedBy: z.string(),
  decidedAt: z.string(),
  reason: z.string().optional(),
  optionId: ApprovalOptionId.optional(),
  answers: z.array(Answer).optional().describe("Secret answers are masked."),
});
export type Resolution = z.infer<typeof Resolution>;

const decisionFields = {
  id: z.string(),
  threadId: z.string(),
  turnId: z.string(),
  owner: z.string().optional(),
  createdAt: z.string(),
  expiresAt: z.string(),
  ...Resolution.partial().shape,
};

export const DecisionRecord = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("approval"), status: ApprovalStatus, ...decisionFields, ...ApprovalCall.shape }),
  z.object({ kind: z.literal("question"), status: QuestionStatus, ...decisionFields, ...Questionnaire.shape }),
]);
export type DecisionRecord = z.infer<typeof DecisionRecord>;

export const DecisionQuery = z.strictObject({
  ...pageFields,
  status: DecisionStatus.optional(),
  threadId: Id.optional(),
  turnId: Id.optional(),
  agentId: Id.optional(),
  owner: Label.optional(),
});
export type DecisionQuery = z.infer<typeof DecisionQuery>;
