import {
  Failure,
  type FailureKind,
  type Goal,
  type ModelOption,
  RpcError,
  type TurnResult,
  type Usage,
} from "agent-drover/driver";
import { standardFailure, stopReasonOf } from "../../acp/index.ts";
import type { CallUsage, Model, UpdateOf } from "../wire.ts";

const TICKS_PER_USD = 1e10;

const ERROR_TYPES = new Map<string | undefined, FailureKind>([
  ["auth", "auth_required"],
  ["context_length", "context_overflow"],
  ["rate_limit", "rate_limited"],
]);

/** Every other status is a kind of pause. */
const GOAL_STATUSES = ["active", "blocked", "budget_limited", "complete"] as const;

/** How a native turn ended. `errorType` is from its last `retry_state`. */
export function outcomeOf(completed: UpdateOf<"turn_completed">, errorType?: string): TurnResult | Failure {
  const { prompt_id: anchor, stop_reason: reason, error_kind: kind, agent_result: message } = completed;
  // Grok 1.0.41 takes the output limit for an error.
  if (kind === "max_tokens_truncation") return { stopReason: "max_tokens", anchor };
  if (reason !== "error" && reason !== "rate_limit") return { stopReason: stopReasonOf(reason), anchor };
  return failureOf(message ?? `Grok ended the turn with "${reason}".`, reason === "error" ? errorType : reason);
}

function failureOf(message: string, errorType: string | undefined): Failure {
  const kind = ERROR_TYPES.get(errorType);
  if (kind) return new Failure(kind, message);
  return standardFailure(new RpcError(Number(/\(status (\d{3})\b/.exec(message)?.[1] ?? 0), message));
}

export function usageOf(call: CallUsage): Usage {
  const { cache_read_input_tokens: cachedInputTokens, cache_creation_input_tokens: cacheWriteTokens } = call;
  return {
    inputTokens: call.input_tokens + (cachedInputTokens ?? 0) + (cacheWriteTokens ?? 0),
    outputTokens: call.output_tokens,
    cachedInputTokens,
    cacheWriteTokens,
    reasoningTokens: call.reasoning_tokens,
  };
}

export function costOf({ usage }: UpdateOf<"turn_completed">): number | undefined {
  return usage?.costUsdTicks === undefined ? undefined : usage.costUsdTicks / TICKS_PER_USD;
}

export function goalOf(update: UpdateOf<"goal_updated">): Goal | undefined {
  if (update.status === "cleared") return undefined;
  return {
    objective: update.objective,
    status: GOAL_STATUSES.find((status) => status === update.status) ?? "paused",
    tokensUsed: update.tokens_used,
    tokenBudget: update.token_budget,
    timeUsedSeconds: update.elapsed_ms === undefined ? undefined : Math.round(update.elapsed_ms / 1000),
  };
}

export function modelOptionOf({ modelId, name, description, _meta }: Model, defaultId: string): ModelOption {
  const efforts =
    _meta?.reasoningEfforts?.map(({ id, label, description }) => ({ id, name: label, description })) ?? [];
  const defaultEffort = efforts.find(({ id }) => id === _meta?.reasoningEffort)?.id;
  return { id: modelId, name, description, default: modelId === defaultId, efforts, defaultEffort };
}
