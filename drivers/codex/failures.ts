import {
  Failure,
  type FailureKind,
  failureKindOfMessage,
  failureKindOfStatus,
  parseJson,
  RpcError,
  type TurnResult,
} from "agent-drover/driver";
import { z } from "zod";
import type { TurnError } from "./wire.ts";

const KINDS = new Map<unknown, FailureKind>([
  ["unauthorized", "auth_required"],
  ["contextWindowExceeded", "context_overflow"],
  ["usageLimitExceeded", "rate_limited"],
  ["rateLimitExceeded", "rate_limited"],
  ["apiKeySpendLimitExceeded", "rate_limited"],
  ["projectSpendLimitExceeded", "rate_limited"],
  ["organizationSpendLimitExceeded", "rate_limited"],
  ["sessionBudgetExceeded", "budget_exceeded"],
]);

const REFUSALS = new Set<unknown>(["cyberPolicy", "bioPolicy", "misalignmentPolicyViolation"]);

const HttpFault = z.record(z.string(), z.object({ httpStatusCode: z.number() }));
const ErrorBody = z.object({ error: z.object({ message: z.string(), code: z.unknown().optional() }) });

/** How a native turn ended. */
export interface NativeEnding {
  readonly stopReason: TurnResult["stopReason"];
  readonly failure?: Failure;
}

export function endingOf({ status, error }: { status: string; error?: TurnError | null }): NativeEnding {
  // Codex 0.177 fails a turn whose reply was cut off, and only its words say so.
  const cutOff = /^Incomplete response returned, reason: (\w+)/.exec(error?.message ?? "")?.[1];
  if (cutOff === "max_output_tokens") return { stopReason: "max_tokens" };
  if (cutOff === "content_filter" || (error && isRefusal(error))) return { stopReason: "refusal" };
  if (status === "completed") return { stopReason: "end_turn" };
  if (status === "interrupted" && !error) return { stopReason: "interrupted" };
  return { stopReason: "interrupted", failure: failureOf(error ?? { message: `The turn ended as ${status}.` }) };
}

/** The vendor's safeguards would not let the model answer. */
export function isRefusal({ codexErrorInfo }: TurnError): boolean {
  return REFUSALS.has(codexErrorInfo);
}

/** For `.catch`. Codex 0.177 takes 2 ** 20 characters of text in a turn, whatever the model could hold. */
export function inputRefused(cause: unknown): never {
  if (!(cause instanceof RpcError && cause.message.startsWith("Input exceeds the maximum length"))) throw cause;
  throw new Failure("context_overflow", cause.message, { cause });
}

/** Classifies by Codex's markers, and where it has none, by what the endpoint answered. */
export function failureOf({ message, codexErrorInfo }: TurnError): Failure {
  // For a 400, Codex 0.177 gives the response's body as its message.
  const body = parseJson(message, ErrorBody)?.error;
  const status = Object.values(HttpFault.safeParse(codexErrorInfo).data ?? {})[0]?.httpStatusCode;
  const kind = KINDS.get(codexErrorInfo) ?? (body && failureKindOfMessage(`${body.code}: ${body.message}`));
  return new Failure(kind ?? (status ? failureKindOfStatus(status) : "runtime_error"), body?.message ?? message, {
    details: { codexErrorInfo },
  });
}
