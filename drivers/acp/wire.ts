/** The fields of ACP v1 that we read. Agents differ in what they leave out or send as null, so all are tolerant. */

import { JsonObject, listOf } from "agent-drover/driver";
import { z } from "zod";

export const PROTOCOL_VERSION = 1;

export const ErrorCodes = {
  invalidParams: -32602,
  refused: -32603,
  cancelled: -32800,
  authRequired: -32000,
  notFound: -32002,
  quotaExceeded: -32003,
  overloaded: -32004,
} as const;

/** A field that may be missing, null or of a shape that we don't know. */
export function maybe<Schema extends z.ZodType>(schema: Schema): z.ZodOptional<z.ZodCatch<z.ZodOptional<Schema>>> {
  return schema.optional().catch(undefined).optional();
}

const text = maybe(z.string());
const count = maybe(z.number());
const flag = maybe(z.boolean());
const object = maybe(JsonObject);

export const Handshake = z.object({
  protocolVersion: z.number(),
  agentInfo: maybe(z.object({ version: text })),
  agentCapabilities: z
    .object({
      loadSession: flag,
      promptCapabilities: maybe(z.object({ image: flag })),
      mcpCapabilities: maybe(z.object({ http: flag })),
      sessionCapabilities: maybe(z.object({ resume: object, close: object, fork: object, systemPrompt: object })),
      auth: maybe(z.object({ status: object, logout: object })),
    })
    .catch({}),
  authMethods: maybe(listOf(z.object({ id: z.string(), name: text, type: text }))),
  _meta: object,
});
export type Handshake = z.infer<typeof Handshake>;

const ConfigValue = z.object({ value: z.string(), name: z.string(), description: text });
const ConfigGroup = z.object({ options: listOf(ConfigValue) }).transform(({ options }) => options);

/** A select, with its groups flattened. */
export const ConfigOption = z.object({
  id: z.string(),
  category: text,
  currentValue: z.string(),
  options: listOf(z.union([ConfigValue, ConfigGroup])).transform((options) => options.flat()),
});
export type ConfigOption = z.infer<typeof ConfigOption>;

/** What opening a session, or changing an option, says of its choices. `models` predates config options. */
export const SessionSetup = z.object({
  configOptions: maybe(listOf(ConfigOption)),
  modes: maybe(
    z.object({
      currentModeId: z.string(),
      availableModes: listOf(z.object({ id: z.string(), name: z.string(), description: text })),
    }),
  ),
  models: maybe(
    z.object({
      currentModelId: z.string(),
      availableModels: listOf(z.object({ modelId: z.string(), name: z.string(), description: text })),
    }),
  ),
});
export type SessionSetup = z.infer<typeof SessionSetup>;

export const NewSession = SessionSetup.extend({ sessionId: z.string().min(1) });
export type NewSession = z.infer<typeof NewSession>;

export const ContentBlock = z.object({
  type: z.string(),
  text,
  uri: text,
  name: text,
  mimeType: text,
  resource: maybe(z.object({ uri: text, text })),
});
export type ContentBlock = z.infer<typeof ContentBlock>;

export const ToolContent = z.discriminatedUnion("type", [
  z.object({ type: z.literal("content"), content: ContentBlock }),
  z.object({ type: z.literal("diff"), path: z.string(), oldText: text, newText: z.string(), _meta: object }),
  z.object({ type: z.literal("terminal"), terminalId: z.string() }),
  z.object({ type: z.literal("session"), sessionId: z.string() }),
]);
export type ToolContent = z.infer<typeof ToolContent>;

/** A tool call, or a patch to one: a field that is present replaces the earlier value. */
export const ToolCall = z.object({
  toolCallId: z.string(),
  kind: text,
  status: maybe(z.enum(["pending", "in_progress", "completed", "failed"])),
  title: text,
  name: text,
  content: maybe(listOf(ToolContent)),
  locations: maybe(listOf(z.object({ path: z.string() }))),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  _meta: object,
});
export type ToolCall = z.infer<typeof ToolCall>;

function update<const Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  shape: Shape,
): z.ZodObject<{ sessionUpdate: z.ZodLiteral<Name> } & Shape> {
  return z.object({ sessionUpdate: z.literal(name), ...shape });
}

const chunk = { content: ContentBlock, messageId: text };
const PlanEntry = z.object({ content: z.string(), status: z.enum(["pending", "in_progress", "completed"]) });
const AgentCommand = z.object({ name: z.string(), description: text, input: maybe(z.object({ hint: text })) });

export const SessionUpdate = z.discriminatedUnion("sessionUpdate", [
  update("agent_message_chunk", chunk),
  update("agent_thought_chunk", chunk),
  update("tool_call", ToolCall.shape),
  update("tool_call_update", ToolCall.shape),
  update("plan", { entries: listOf(PlanEntry) }),
  update("available_commands_update", { availableCommands: listOf(AgentCommand) }),
  update("current_mode_update", { currentModeId: z.string() }),
  update("config_option_update", { configOptions: listOf(ConfigOption) }),
  update("session_info_update", { title: text }),
  update("usage_update", {
    used: z.number(),
    size: count,
    cost: maybe(z.object({ amount: z.number(), currency: z.literal("USD") })),
  }),
  update("notice", { severity: text, title: z.string(), description: text }),
  update("compaction_update", { status: z.string() }),
  update("subagent_update", { sessionId: z.string(), state: maybe(z.object({ state: z.string() })) }),
]);
export type SessionUpdate = z.infer<typeof SessionUpdate>;
export type UpdateOf<Name extends SessionUpdate["sessionUpdate"]> = Extract<SessionUpdate, { sessionUpdate: Name }>;

export const TokenCounts = z.object({
  totalTokens: count,
  inputTokens: z.number(),
  outputTokens: z.number(),
  thoughtTokens: count,
  cachedReadTokens: count,
  cachedWriteTokens: count,
});
export type TokenCounts = z.infer<typeof TokenCounts>;

export const PromptReply = z.object({ stopReason: z.string(), usage: maybe(TokenCounts), _meta: object });
export type PromptReply = z.infer<typeof PromptReply>;

export const PermissionRequest = z.object({
  toolCall: ToolCall,
  options: listOf(z.object({ optionId: z.string(), kind: z.string() })),
  _meta: object,
});
export type PermissionRequest = z.infer<typeof PermissionRequest>;

export const ElicitationRequest = z.object({
  message: z.string(),
  mode: text,
  url: text,
  toolCallId: text,
  requestedSchema: z.unknown().optional(),
});
export type ElicitationRequest = z.infer<typeof ElicitationRequest>;

export const ReadFileRequest = z.object({ path: z.string(), line: count, limit: count });
export const WriteFileRequest = z.object({ path: z.string(), content: z.string() });

export const CreateTerminalRequest = z.object({
  command: z.string(),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  cwd: text,
  outputByteLimit: count,
});
export type CreateTerminalRequest = z.infer<typeof CreateTerminalRequest>;

export const TerminalRequest = z.object({ terminalId: z.string() });

export const AuthStatus = z.object({
  state: z.string(),
  accounts: maybe(listOf(z.object({ active: flag, email: text }))),
});
