import { z } from "zod";
import { CommandCall, Goal } from "./controls.ts";
import { Answer, ApprovalCall, ApprovalOptionId, ApprovalStatus, Questionnaire, QuestionStatus } from "./decisions.ts";
import { ErrorInfo } from "./errors.ts";
import { ContextSize, Usage } from "./usage.ts";

export const TurnKind = z
  .enum(["prompt", "command", "compaction", "agent"])
  .describe("`agent`: a turn that the agent started by itself.");
export type TurnKind = z.infer<typeof TurnKind>;

export const TurnEnding = z.enum(["completed", "interrupted", "failed"]);
export type TurnEnding = z.infer<typeof TurnEnding>;

export const StopReason = z.enum(["end_turn", "max_tokens", "max_rounds", "refusal", "interrupted", "budget", "error"]);
export type StopReason = z.infer<typeof StopReason>;

export const ToolCallStatus = z
  .enum(["completed", "failed", "rejected", "cancelled", "backgrounded"])
  .describe("`backgrounded`: still running when the turn ended; a `tool_call_late_result` may follow.");
export type ToolCallStatus = z.infer<typeof ToolCallStatus>;

export const Notice = z.object({
  code: z.string(),
  message: z.string(),
  args: z.record(z.string(), z.string()).optional(),
});
export type Notice = z.infer<typeof Notice>;

export const PlanStep = z.object({ text: z.string(), status: z.enum(["pending", "in_progress", "completed"]) });
export type PlanStep = z.infer<typeof PlanStep>;

function event<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  description: string,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape }).describe(description);
}

const toolCall = { toolCallId: z.string(), toolName: z.string() };
const toolOutcome = { status: ToolCallStatus, result: z.unknown().optional(), error: z.string().optional() };
const steer = { steerId: z.string(), text: z.string(), actor: z.string().optional() };
const decision = {
  decisionId: z.string(),
  expiresAt: z.string().optional(),
  decidedBy: z
    .string()
    .optional()
    .describe("The actor who answered, or `drover:rule`, `drover:grant`, `drover:system`."),
  reason: z.string().optional(),
};

const driverEvents = [
  event("text_delta", "The next piece of the assistant's message.", { delta: z.string() }),
  event("text_end", "The assistant's message is whole; more text begins a new one.", {}),
  event("reasoning_delta", "The next piece of reasoning.", { delta: z.string() }),
  event("reasoning_end", "The piece of reasoning is whole.", {}),
  event("text_retracted", "The runtime abandoned the end of what it sent. Remove exactly this from the end.", {
    text: z.string(),
    reasoning: z.string().optional(),
  }),
  event("tool_call_start", "A tool call began.", {
    ...toolCall,
    input: z.unknown(),
    parentToolCallId: z.string().optional().describe("The call that started the sub-agent which makes this one."),
  }),
  event("tool_call_progress", "The next piece of a running call's output.", { ...toolCall, progress: z.string() }),
  event("tool_call_end", "A tool call ended. Each start has exactly one end.", { ...toolCall, ...toolOutcome }),
  event("tool_call_late_result", "A backgrounded call finished. It is filed under the turn that made the call.", {
    ...toolCall,
    ...toolOutcome,
  }),
  event("subagent_delta", "What a sub-agent says or thinks. It is no part of the turn's text.", {
    parentToolCallId: z.string(),
    kind: z.enum(["text", "reasoning"]),
    delta: z.string(),
  }),
  event("plan_update", "The agent's whole list of steps, as it stands now.", {
    steps: z.array(PlanStep),
    explanation: z.string().optional(),
  }),
  event("command_output", "Output of a runtime command. It is not model text.", {
    command: z.string(),
    delta: z.string(),
  }),
  event("usage_update", "What the turn has spent so far, in all.", { usage: Usage, context: ContextSize.optional() }),
  event("goal_update", "The thread's goal changed, or was cleared.", { goal: Goal.nullable() }),
  event("mode_update", "The runtime changed mode by itself, for example after a plan was approved.", {
    permissionMode: z.string().optional(),
    planMode: z.boolean().optional(),
  }),
  event("runtime_notice", "A fact for people. It is kept with the turn and never reaches a model.", Notice.shape),
  event("runtime_status", "A passing state, such as `retrying` or `compacting`. The next output ends it.", {
    code: z.string(),
    args: Notice.shape.args,
  }),
  event("runtime_event", "Something that only this runtime reports.", { name: z.string(), data: z.unknown() }),
] as const;

const hostEvents = [
  event("agent_start", "The first event of a turn.", {
    kind: TurnKind,
    prompt: z.string().optional(),
    command: CommandCall.optional(),
    actor: z.string().optional(),
  }),
  event("agent_end", "The turn ended. It comes exactly once.", {
    status: TurnEnding,
    stopReason: StopReason,
    usage: Usage,
    error: ErrorInfo.optional(),
    output: z.unknown().optional(),
  }),
  event("tool_approval_request", "An approval: once when pending, once when settled.", {
    ...decision,
    ...ApprovalCall.shape,
    status: ApprovalStatus,
    options: z.array(z.object({ id: ApprovalOptionId, name: z.string() })),
    optionId: ApprovalOptionId.optional(),
  }),
  event("user_input_request", "A card of questions: once when pending, once when settled.", {
    ...decision,
    ...Questionnaire.shape,
    status: QuestionStatus,
    answers: z.array(Answer).optional(),
  }),
  event("steer_accepted", "The runtime consumed a steer, at this place in the turn.", steer),
  event("steer_returned", "The runtime did not consume a steer, and it is handed back.", {
    ...steer,
    reason: z.string(),
    queuedTurnId: z.string().optional().describe('With `whenBusy: "steer"`, the queued turn that it became.'),
  }),
] as const;

export const StreamEvent = z.discriminatedUnion("type", [...driverEvents, ...hostEvents]);
export type StreamEvent = z.infer<typeof StreamEvent>;

/** What a driver may emit. The host writes the rest, so their grammar holds for every runtime. */
export type DriverEvent = z.infer<(typeof driverEvents)[number]>;

export type EventOf<Type extends StreamEvent["type"]> = Extract<StreamEvent, { type: Type }>;

const place = {
  id: z.number().describe("Rises within the thread. Resume after it."),
  threadId: z.string(),
  turnId: z.string(),
  at: z.string().describe("When it was stored."),
};

/** An event as clients see it: stored, and so with a place in its thread. */
export const StoredEvent: z.ZodType<StoredEvent> = z.intersection(StreamEvent, z.object(place));
export type StoredEvent = StreamEvent & z.infer<z.ZodObject<typeof place>>;
