/** The fields of `codex app-server`'s messages that the driver reads. All others pass unchecked. */

import { z } from "zod";

const text = z.string();

function item<const Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type>; id: z.ZodString } & Shape> {
  return z.object({ type: z.literal(type), id: text, ...shape });
}

export const FileUpdate = z.object({
  path: text,
  kind: z.object({ type: z.enum(["add", "delete", "update"]), move_path: text.nullish() }),
  diff: text,
});
export type FileUpdate = z.infer<typeof FileUpdate>;

export const Item = z.discriminatedUnion("type", [
  item("userMessage", { clientId: text.nullish() }),
  item("agentMessage", {
    text,
    questions: z.array(z.object({ title: text, options: z.array(text).nullish() })).nullish(),
  }),
  item("plan", { text }),
  item("reasoning", { summary: z.array(text).default([]), content: z.array(text).default([]) }),
  item("commandExecution", {
    command: text,
    cwd: text.optional(),
    status: text,
    aggregatedOutput: text.nullish(),
    exitCode: z.number().nullish(),
  }),
  item("fileChange", { changes: z.array(FileUpdate), status: text }),
  item("mcpToolCall", {
    server: text,
    tool: text,
    arguments: z.unknown(),
    status: text,
    result: z.object({ content: z.array(z.unknown()), structuredContent: z.unknown().optional() }).nullish(),
    error: z.object({ message: text }).nullish(),
  }),
  item("webSearch", { query: text, action: z.object({ url: text.nullish() }).nullish() }),
  item("imageView", { path: text }),
  item("imageGeneration", { status: text, revisedPrompt: text.nullish(), savedPath: text.nullish() }),
  item("sleep", { durationMs: z.number().optional() }),
  item("collabAgentToolCall", {
    tool: text,
    status: text,
    prompt: text.nullish(),
    receiverThreadIds: z.array(text),
    agentsStates: z.unknown().optional(),
  }),
  item("subAgentActivity", { kind: text, agentThreadId: text, agentPath: text }),
  item("contextCompaction", {}),
]);
export type Item = z.infer<typeof Item>;
export type ItemOf<Type extends Item["type"]> = Extract<Item, { type: Type }>;

export const TurnError = z.object({
  message: text,
  codexErrorInfo: z.unknown().optional(),
  additionalDetails: text.nullish(),
});
export type TurnError = z.infer<typeof TurnError>;

const Tokens = z.object({
  totalTokens: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedInputTokens: z.number().optional(),
  cacheWriteInputTokens: z.number().optional(),
  reasoningOutputTokens: z.number().optional(),
});

export const TokenUsage = z.object({ total: Tokens, last: Tokens, modelContextWindow: z.number().nullish() });
export type TokenUsage = z.infer<typeof TokenUsage>;

export const NativeGoal = z.object({
  objective: text,
  status: text,
  tokenBudget: z.number().nullish(),
  tokensUsed: z.number().optional(),
  timeUsedSeconds: z.number().optional(),
});
export type NativeGoal = z.infer<typeof NativeGoal>;

function message<const Method extends string, Shape extends z.ZodRawShape>(
  method: Method,
  shape: Shape,
): z.ZodObject<{ method: z.ZodLiteral<Method>; params: z.ZodObject<{ threadId: z.ZodString } & Shape> }> {
  return z.object({ method: z.literal(method), params: z.object({ threadId: text, ...shape }) });
}

const turnId = text;
const delta = { turnId, itemId: text, delta: text };
const turn = z.object({ id: text, status: text, error: TurnError.nullish() });

/** What Codex says about one of its threads. */
export const Notification = z.discriminatedUnion("method", [
  message("turn/started", { turn }),
  message("turn/completed", { turn }),
  message("turn/plan/updated", {
    turnId,
    explanation: text.nullish(),
    plan: z.array(z.object({ step: text, status: text })),
  }),
  message("item/started", { turnId, item: Item }),
  message("item/completed", { turnId, item: Item }),
  message("item/agentMessage/delta", delta),
  message("item/plan/delta", delta),
  message("item/reasoning/textDelta", delta),
  message("item/reasoning/summaryTextDelta", delta),
  message("item/reasoning/summaryPartAdded", { turnId, itemId: text, summaryIndex: z.number() }),
  message("item/commandExecution/outputDelta", delta),
  message("model/rerouted", { turnId, fromModel: text, toModel: text }),
  message("error", { turnId, error: TurnError, willRetry: z.boolean() }),
  message("thread/tokenUsage/updated", { turnId, tokenUsage: TokenUsage }),
  message("thread/goal/updated", { goal: NativeGoal }),
  message("thread/goal/cleared", {}),
  message("thread/closed", {}),
  message("warning", { message: text }),
  message("serverRequest/resolved", { requestId: z.union([text, z.number()]) }),
]);
export type Notification = z.infer<typeof Notification>;

/** What Codex asks of us. */
export const Request = z.discriminatedUnion("method", [
  message("item/commandExecution/requestApproval", {
    turnId,
    itemId: text,
    approvalId: text.nullish(),
    command: text.nullish(),
    cwd: text.nullish(),
    reason: text.nullish(),
  }),
  message("item/fileChange/requestApproval", { turnId, itemId: text, reason: text.nullish() }),
  message("item/tool/requestUserInput", {
    turnId,
    itemId: text,
    questions: z.array(
      z.object({
        id: text,
        header: text.nullish(),
        question: text,
        isOther: z.boolean().nullish(),
        isSecret: z.boolean().nullish(),
        options: z.array(z.object({ label: text, description: text.nullish() })).nullish(),
      }),
    ),
  }),
  message("mcpServer/elicitation/request", {
    turnId: turnId.nullish(),
    serverName: text,
    mode: text.optional(),
    message: text.default(""),
    url: text.nullish(),
    requestedSchema: z.unknown().optional(),
    _meta: z
      .object({
        codex_approval_kind: text.optional(),
        tool_name: text.optional(),
        tool_params: z.unknown().optional(),
      })
      .nullish(),
  }),
]);
export type Request = z.infer<typeof Request>;
export type ParamsOf<Method extends Request["method"]> = Extract<Request, { method: Method }>["params"];

export const Initialized = z.object({ userAgent: text });
export const ThreadOpened = z.object({ thread: z.object({ id: text }) });
export const Unsubscribed = z.object({ status: text });
export const GoalSet = z.object({ goal: NativeGoal });
export const Terminal = z.object({ itemId: text, processId: text });
export const ProjectModel = z.object({ config: z.object({ model: text.nullish() }) });

export const Model = z.object({
  id: text,
  displayName: text,
  description: text.optional(),
  isDefault: z.boolean().optional(),
  supportedReasoningEfforts: z.array(z.object({ reasoningEffort: text, description: text.optional() })),
  defaultReasoningEffort: text.optional(),
});
export type Model = z.infer<typeof Model>;

export const Skill = z.object({ name: text, description: text, path: text, scope: text, enabled: z.boolean() });
export type Skill = z.infer<typeof Skill>;
export const Skills = z.object({ data: z.array(z.object({ skills: z.array(Skill) })) });

export const McpServer = z.object({ name: text, tools: z.record(text, z.unknown()), toolsError: text.nullish() });

export const DeviceCode = z.object({ verificationUrl: text, userCode: text });
export const LoginCompleted = z.object({ success: z.boolean(), error: text.nullish() });
export const AccountRead = z.object({
  account: z.object({ email: text.nullish(), planType: text.optional() }).nullish(),
});

const Window = z.object({
  usedPercent: z.number(),
  windowDurationMins: z.number().nullish(),
  resetsAt: z.number().nullish(),
});
export const RateLimits = z.object({
  ordinaryUsageAllowed: z.boolean().nullish(),
  rateLimits: z.object({
    primary: Window.nullish(),
    secondary: Window.nullish(),
    rateLimitReachedType: text.nullish(),
    spendControlReached: z.boolean().nullish(),
  }),
});
export type RateLimits = z.infer<typeof RateLimits>;

export type UserInput =
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "image"; readonly url: string }
  | { readonly type: "skill"; readonly name: string; readonly path: string };
