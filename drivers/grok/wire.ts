/** The fields of Grok's extensions to ACP that we read. Their casing is Grok's own. */

import { listOf } from "agent-drover/driver";
import { z } from "zod";
import { maybe } from "../acp/index.ts";

const text = maybe(z.string());
const count = maybe(z.number());
const flag = maybe(z.boolean());

export const Model = z.object({
  modelId: z.string(),
  name: z.string(),
  description: text,
  _meta: maybe(
    z.object({
      totalContextTokens: count,
      reasoningEffort: text,
      reasoningEfforts: maybe(listOf(z.object({ id: z.string(), label: z.string(), description: text }))),
    }),
  ),
});
export type Model = z.infer<typeof Model>;

export const HandshakeMeta = z
  .object({
    agentVersion: text,
    modelState: maybe(z.object({ currentModelId: z.string(), availableModels: listOf(Model) })),
  })
  .catch({});
export type HandshakeMeta = z.infer<typeof HandshakeMeta>;

/** One model call. `input_tokens` leaves out the cache. */
export const CallUsage = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  reasoning_tokens: count,
});
export type CallUsage = z.infer<typeof CallUsage>;

const TaskSnapshot = z.object({ task_id: z.string(), output: text, exit_code: count, signal: text });

/** What `_x.ai/session_notification`, `_x.ai/task_backgrounded` and `_x.ai/task_completed` carry. */
export const GrokUpdate = z.discriminatedUnion("sessionUpdate", [
  z.object({ sessionUpdate: z.literal("response_completed"), usage: maybe(CallUsage) }),
  z.object({
    sessionUpdate: z.literal("turn_completed"),
    prompt_id: z.string(),
    stop_reason: z.string(),
    agent_result: text,
    error_kind: text,
    usage: maybe(z.object({ costUsdTicks: count })),
  }),
  z.object({
    sessionUpdate: z.literal("retry_state"),
    type: z.string(),
    attempt: count,
    max_retries: count,
    error_type: text,
  }),
  z.object({ sessionUpdate: z.literal(["auto_compact_started", "auto_compact_completed"]) }),
  z.object({
    sessionUpdate: z.literal("goal_updated"),
    objective: z.string(),
    status: z.string(),
    tokens_used: count,
    token_budget: count,
    elapsed_ms: count,
  }),
  z.object({ sessionUpdate: z.literal("task_backgrounded"), task_id: z.string(), tool_call_id: z.string() }),
  z.object({ sessionUpdate: z.literal("task_completed"), task_snapshot: TaskSnapshot }),
  z.object({ sessionUpdate: z.literal("subagent_spawned"), child_session_id: z.string(), description: text }),
  z.object({
    sessionUpdate: z.literal("subagent_finished"),
    child_session_id: z.string(),
    status: z.string(),
    output: text,
    error: text,
  }),
]);
export type GrokUpdate = z.infer<typeof GrokUpdate>;
export type UpdateOf<Name extends GrokUpdate["sessionUpdate"]> = Extract<GrokUpdate, { sessionUpdate: Name }>;

/** A command's own output, which comes as if the model had said it. */
export const CommandOutput = z.object({
  content: z.object({ text: z.string() }),
  _meta: z.object({ hostTurn: z.literal(true) }),
});

export const AdvertisedCommands = z.object({
  availableCommands: listOf(
    z.object({
      name: z.string(),
      description: text,
      input: maybe(z.object({ hint: text })),
      /** Only a skill has a scope. */
      _meta: maybe(z.object({ scope: text })),
    }),
  ),
});
export type AdvertisedCommands = z.infer<typeof AdvertisedCommands>;

export const QuestionRequest = z.object({
  toolCallId: text,
  questions: z.array(
    z.object({
      question: z.string(),
      options: maybe(listOf(z.object({ label: z.string(), description: text }))),
      multiSelect: flag,
    }),
  ),
});
export type QuestionRequest = z.infer<typeof QuestionRequest>;

export const PlanRequest = z.object({ toolCallId: text, planContent: text });

export const LogEntry = z.object({
  sessionUpdate: z.string(),
  prompt_id: text,
  _meta: maybe(z.object({ promptIndex: count, interjection: flag })),
});
export type LogEntry = z.infer<typeof LogEntry>;

export const LogPage = z.object({
  updates: z.array(maybe(z.object({ params: z.object({ update: LogEntry }) }))),
  totalCount: z.number(),
  hasMore: z.boolean(),
});
export type LogPage = z.infer<typeof LogPage>;

export const Forked = z.object({ newSessionId: z.string() });

export const SessionInfo = z.object({
  result: z.object({ model: text, context: maybe(z.object({ used: count, total: count, compactionCount: count })) }),
});

/** Where in its file an edit was made, which its diff does not say. */
export const EditDetails = z.object({
  details: z
    .array(
      z.object({
        old_string: z.string(),
        new_string: z.string(),
        old_line: z.number(),
        new_line: z.number(),
        context_before: z.string(),
        context_after: z.string(),
        line_prefix: z.string(),
      }),
    )
    .min(1),
});
export type EditDetails = z.infer<typeof EditDetails>;

export const ToolMeta = z.object({ name: z.string() });

export const ToolOutput = z
  .object({
    type: text,
    text,
    signal: text,
    timed_out: flag,
    stdout: maybe(z.array(z.number())),
    FileContent: maybe(z.object({ raw_output: z.string() })),
    Content: maybe(z.object({ content: z.string() })),
    output: maybe(z.object({ OkayOutput: text, Error: text })),
    action: maybe(z.object({ query: text, url: text, sources: maybe(listOf(z.object({ url: z.string() }))) })),
  })
  .catch({});
export type ToolOutput = z.infer<typeof ToolOutput>;

export const AuthUrl = z.object({ auth_url: maybe(z.url({ protocol: /^https$/ })) });

const time = maybe(z.string().pipe(z.coerce.date()));

export const Billing = z.object({
  subscription_tier: text,
  config: maybe(
    z.object({
      creditUsagePercent: count,
      currentPeriod: maybe(z.object({ start: time, end: time })),
      prepaidBalance: maybe(z.object({ val: count })),
    }),
  ),
});
export type Billing = z.infer<typeof Billing>;
