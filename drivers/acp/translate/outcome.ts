import {
  Failure,
  type FailureKind,
  failureKindOfMessage,
  failureKindOfStatus,
  RpcError,
  type TurnResult,
  type Usage,
} from "agent-drover/driver";
import { ErrorCodes, type TokenCounts } from "../wire.ts";
import { numberField, stringField } from "./content.ts";

const STOP_REASONS = new Map<string, TurnResult["stopReason"]>([
  ["max_tokens", "max_tokens"],
  ["max_turn_requests", "max_rounds"],
  ["refusal", "refusal"],
  ["cancelled", "interrupted"],
]);

export function stopReasonOf(native: string): TurnResult["stopReason"] {
  return STOP_REASONS.get(native) ?? "end_turn";
}

/** Agents disagree on whether input includes the cache and output the reasoning. The total shows which they mean. */
export function usageOf(counts: TokenCounts): Usage {
  const { inputTokens, outputTokens, thoughtTokens, cachedReadTokens, cachedWriteTokens } = counts;
  const cached = (cachedReadTokens ?? 0) + (cachedWriteTokens ?? 0);
  const thought = thoughtTokens ?? 0;
  const apart = (counts.totalTokens ?? 0) - inputTokens - outputTokens;
  const both = apart === cached + thought;
  return {
    inputTokens: inputTokens + (both || apart === cached ? cached : 0),
    outputTokens: outputTokens + (both || (apart === thought && apart !== cached) ? thought : 0),
    cachedInputTokens: cachedReadTokens,
    cacheWriteTokens: cachedWriteTokens,
    reasoningTokens: thoughtTokens,
  };
}

/** Turns an `RpcError` into a `Failure`. Other errors pass unchanged. */
export function failureOf(error: unknown, extension: { classify?(error: RpcError): Failure | undefined }): unknown {
  return error instanceof RpcError ? (extension.classify?.(error) ?? standardFailure(error)) : error;
}

export function standardFailure(error: RpcError): Failure {
  const detail = typeof error.data === "string" ? error.data : stringField(error.data, "message", "details");
  const message = detail && !error.message.includes(detail) ? `${error.message}: ${detail}` : error.message;
  return new Failure(kindOf(error, message), message, { cause: error });
}

function kindOf({ code, data }: RpcError, message: string): FailureKind {
  if (code === ErrorCodes.authRequired) return "auth_required";
  if (code === ErrorCodes.quotaExceeded) return "rate_limited";
  // Some agents use the model endpoint's HTTP status as the error's code.
  const kind = failureKindOfStatus(numberField(data, "status", "statusCode", "http_status") ?? code);
  return kind === "runtime_error" ? (failureKindOfMessage(message) ?? kind) : kind;
}
