/** The fields that we read of Claude Code's stream-json. Frames of other kinds fail to parse and are skipped. */

import { JsonObject, listOf } from "agent-drover/driver";
import { z } from "zod";

const count = z.number().nullish();

const TextBlock = z.object({ type: z.literal("text"), text: z.string() });

const ToolUse = z.object({ type: z.literal("tool_use"), id: z.string(), name: z.string(), input: JsonObject });
export type ToolUse = z.infer<typeof ToolUse>;

const ToolResult = z.object({
  type: z.literal("tool_result"),
  tool_use_id: z.string(),
  is_error: z.boolean().optional(),
  content: z.union([z.string(), listOf(TextBlock).transform(joinTexts)]).default(""),
});
export type ToolResult = z.infer<typeof ToolResult>;

export function joinTexts(blocks: readonly { text: string }[]): string {
  return blocks.map(({ text }) => text).join("\n");
}

const ApiUsage = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});
export type ApiUsage = z.infer<typeof ApiUsage>;

const ModelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number(),
  cacheCreationInputTokens: z.number(),
  thinkingTokens: z.number().optional(),
  costUSD: z.number().optional(),
  contextWindow: z.number().optional(),
});
export type ModelUsage = z.infer<typeof ModelUsage>;
const UsageByModel = z.record(z.string(), ModelUsage);
export const SessionUsage = z.object({ session: z.object({ model_usage: UsageByModel }) });

const StreamFrame = z.object({
  type: z.literal("stream_event"),
  parent_tool_use_id: z.null().optional(),
  abandoned_blocks: z.object({ from_block_index: z.number() }).optional(),
  event: z.discriminatedUnion("type", [
    z.object({
      type: z.literal("message_start"),
      message: z.object({ id: z.string(), model: z.string().optional(), usage: ApiUsage.optional() }),
    }),
    z.object({
      type: z.literal("content_block_delta"),
      index: z.number(),
      delta: z.object({ text: z.string().optional(), thinking: z.string().optional() }),
    }),
    z.object({
      type: z.literal("message_delta"),
      delta: z.object({ stop_reason: z.string().nullish() }),
      usage: ApiUsage.optional(),
    }),
    z.object({ type: z.literal("message_stop") }),
  ]),
});
export type StreamFrame = z.infer<typeof StreamFrame>;

const AssistantFrame = z.object({
  type: z.literal("assistant"),
  uuid: z.string(),
  parent_tool_use_id: z.string().nullish(),
  error: z.string().optional(),
  supersedes: z.array(z.string()).optional(),
  local_command_run: z.object({ command: z.string() }).optional(),
  message: z.object({
    id: z.string(),
    model: z.string().optional(),
    content: listOf(
      z.discriminatedUnion("type", [
        TextBlock,
        ToolUse,
        z.object({ type: z.literal("thinking"), thinking: z.string() }),
      ]),
    ),
  }),
});
export type AssistantFrame = z.infer<typeof AssistantFrame>;

const UserFrame = z.object({
  type: z.literal("user"),
  uuid: z.string().optional(),
  parent_tool_use_id: z.string().nullish(),
  message: z.object({ content: listOf(ToolResult).catch([]) }),
  tool_use_result: z.unknown().optional(),
  tool_result_meta: z
    .array(
      z.object({
        id: z.string(),
        non_execution_kind: z.string().optional(),
        permission_decision: z.object({ decision: z.string() }).optional(),
      }),
    )
    .optional()
    .catch(undefined),
});
export type UserFrame = z.infer<typeof UserFrame>;

const ResultFrame = z.object({
  type: z.literal("result"),
  uuid: z.string().optional(),
  subtype: z.string(),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).optional(),
  stop_reason: z.string().nullish(),
  terminal_reason: z.string().optional(),
  startup_failure_reason: z.string().optional(),
  api_error_status: z.number().nullish(),
  structured_output: z.unknown().optional(),
  model_usage_since_last_result: UsageByModel.optional().catch(undefined),
  modelUsage: UsageByModel.optional().catch(undefined),
});
export type ResultFrame = z.infer<typeof ResultFrame>;

const SlashCommand = z.object({
  name: z.string(),
  description: z.string().default(""),
  argumentHint: z.string().optional(),
  aliases: z.array(z.string()).optional(),
  builtin: z.boolean().optional(),
});
export type SlashCommand = z.infer<typeof SlashCommand>;

function system<const Subtype extends string, Shape extends z.ZodRawShape>(
  subtype: Subtype,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<"system">; subtype: z.ZodLiteral<Subtype> } & Shape> {
  return z.object({ type: z.literal("system"), subtype: z.literal(subtype), ...shape });
}

const fallback = { original_model: z.string(), fallback_model: z.string() };

const SystemFrame = z.discriminatedUnion("subtype", [
  system("init", {}),
  system("status", { status: z.string().nullish(), permissionMode: z.string().optional() }),
  system("api_retry", { attempt: z.number(), max_retries: z.number(), error: z.string() }),
  system("compact_boundary", { compact_metadata: z.object({ trigger: z.string(), post_tokens: count }) }),
  system("informational", { content: z.string(), level: z.string() }),
  system("model_fallback", fallback),
  system("model_refusal_fallback", fallback),
  system("commands_changed", { commands: listOf(SlashCommand) }),
  system("task_started", {
    task_id: z.string(),
    tool_use_id: z.string().optional(),
    parent_task_id: z.string().optional(),
    task_type: z.string().optional(),
    ambient: z.boolean().optional(),
    is_backgrounded: z.boolean().optional(),
  }),
  system("task_updated", { task_id: z.string(), patch: z.object({ is_backgrounded: z.boolean().optional() }) }),
  system("task_notification", { task_id: z.string(), status: z.string(), summary: z.string().default("") }),
]);
export type SystemFrame<Subtype = string> = Extract<z.infer<typeof SystemFrame>, { subtype: Subtype }>;

const PermissionRequest = z.object({
  subtype: z.literal("can_use_tool"),
  tool_name: z.string(),
  tool_use_id: z.string(),
  input: JsonObject,
  agent_id: z.string().optional(),
  decision_reason: z.string().optional(),
});
export type PermissionRequest = z.infer<typeof PermissionRequest>;

/** What the CLI may ask of us. */
export const Request = z.discriminatedUnion("subtype", [
  PermissionRequest,
  z.object({
    subtype: z.literal("elicitation"),
    message: z.string(),
    mode: z.string().optional(),
    url: z.string().optional(),
    requested_schema: z.unknown().optional(),
  }),
]);
export type Request = z.infer<typeof Request>;

export const Frame = z.discriminatedUnion("type", [
  StreamFrame,
  AssistantFrame,
  UserFrame,
  ResultFrame,
  SystemFrame,
  z.object({ type: z.literal("command_lifecycle"), command_uuid: z.string(), state: z.string() }),
  z.object({ type: z.literal("control_request"), request_id: z.string(), request: JsonObject }),
  z.object({ type: z.literal("control_cancel_request"), request_id: z.string() }),
  z.object({
    type: z.literal("control_response"),
    response: z.object({
      subtype: z.string(),
      request_id: z.string(),
      response: z.unknown().optional(),
      error: z.string().optional(),
    }),
  }),
]);
export type Frame = z.infer<typeof Frame>;

/** The frames of the conversation, as against those of the control channel. */
export type OutputFrame = Exclude<Frame, { type: `control_${string}` }>;

export const Handshake = z.object({
  claude_code_version: z.string().optional(),
  commands: listOf(SlashCommand).default([]),
  models: listOf(
    z.object({
      value: z.string(),
      displayName: z.string(),
      resolvedModel: z.string().optional(),
      description: z.string().optional(),
      supportedEffortLevels: z.array(z.string()).default([]),
      supportsAutoMode: z.boolean().optional(),
    }),
  ).default([]),
});
export type Handshake = z.infer<typeof Handshake>;
