import { Failure, type FailureKind, failureKindOfStatus, type TurnResult } from "agent-drover/driver";
import type { ResultFrame } from "../wire.ts";

/** By the result's `terminal_reason`, or the `error` of the message that the CLI put in place of a reply. */
const STOP_REASONS = new Map<string, TurnResult["stopReason"]>([
  ["aborted_streaming", "interrupted"],
  ["aborted_tools", "interrupted"],
  ["max_turns", "max_rounds"],
  ["max_output_tokens", "max_tokens"],
]);

const FAILURE_KINDS = new Map<string, FailureKind>([
  ["prompt_too_long", "context_overflow"],
  ["blocking_limit", "context_overflow"],
  ["rapid_refill_breaker", "context_overflow"],
  ["structured_output_retry_exhausted", "output_invalid"],
  ["authentication_failed", "auth_required"],
  ["oauth_org_not_allowed", "auth_required"],
  ["account_on_hold", "auth_required"],
  ["verification_required", "auth_required"],
  ["five_hour_line_reached", "rate_limited"],
  ["billing_error", "rate_limited"],
  ["rate_limit", "rate_limited"],
]);

/** How a native turn ended. The subtype says `success` also for a failed model call, so it is of no use here. */
export function endingOf(result: ResultFrame, apiError = ""): TurnResult | Failure {
  const reason = result.terminal_reason ?? "";
  const stopReason =
    result.stop_reason === "refusal" ? "refusal" : (STOP_REASONS.get(reason) ?? STOP_REASONS.get(apiError));
  if (stopReason) return { stopReason };
  // A turn in auto mode is flagged as an error for no more than a rejected call.
  if (!result.is_error || (reason === "completed" && !apiError))
    return { stopReason: "end_turn", output: result.structured_output };
  const kind =
    FAILURE_KINDS.get(reason) ?? FAILURE_KINDS.get(apiError) ?? failureKindOfStatus(result.api_error_status ?? 0);
  return new Failure(kind, errorText(result));
}

/** A result that comes in place of the handshake says why the CLI is about to exit. */
export function startupFailure(result: ResultFrame): Failure {
  const text = errorText(result);
  // A fork's missing anchor has no reason of its own.
  const isLost =
    result.startup_failure_reason === "resume_target_not_found" || /^No (conversation|message) found/.test(text);
  return new Failure(isLost ? "history_lost" : "runtime_error", text);
}

function errorText({ errors, result, subtype }: ResultFrame): string {
  return errors?.join("\n") || result || `Claude Code failed with ${subtype}.`;
}
