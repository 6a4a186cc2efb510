import { z } from "zod";
import { Answer, ApprovalOptionId, ApprovalStatus, QuestionStatus } from "./decisions.ts";
import { ToolCallStatus } from "./events.ts";

const ToolCallPart = z.object({
  type: z.literal("tool-call"),
  toolCallId: z.string(),
  toolName: z.string(),
  input: z.unknown(),
  parentToolCallId: z.string().optional(),
  decision: z
    .object({
      decisionId: z.string(),
      status: z.union([ApprovalStatus, QuestionStatus]),
      decidedBy: z.string().optional(),
      reason: z.string().optional(),
      optionId: ApprovalOptionId.optional(),
      answers: z.array(Answer).optional(),
    })
    .optional()
    .describe("The latest approval or question about this call."),
});
export type ToolCallPart = z.infer<typeof ToolCallPart>;

export const MessagePart = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("reasoning"), text: z.string() }),
  z.object({ type: z.literal("command-output"), command: z.string(), text: z.string() }),
  ToolCallPart,
  z.object({
    type: z.literal("tool-result"),
    toolCallId: z.string(),
    toolName: z.string(),
    status: ToolCallStatus,
    result: z.unknown().optional(),
    isError: z.boolean(),
  }),
]);
export type MessagePart = z.infer<typeof MessagePart>;

/** One message of a turn's transcript. */
export const Message = z.object({
  role: z.enum(["user", "assistant", "tool"]),
  content: z.array(MessagePart),
  actor: z.string().optional(),
  steerId: z.string().optional().describe("Set on a user message that came mid-turn."),
});
export type Message = z.infer<typeof Message>;
