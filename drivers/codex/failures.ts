import { Failure, type FailureKind, failureKindOfStatus } from "agent-drover/driver";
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
]);

const HttpFault = z.record(z.string(), z.object({ httpStatusCode: z.number() }));
const ErrorBody = z.object({ error: z.object({ message: z.string(), code: z.unknown().optional() }) });

/** Classifies by Codex's markers and the endpoint's codes, never by prose. */
export function failureOf({ message, codexErrorInfo }: TurnError): Failure {
  const body = errorBody(message);
  const status = Object.values(HttpFault.safeParse(codexErrorInfo).data ?? {})[0]?.httpStatusCode;
  const kind = body?.code === "context_length_exceeded" ? "context_overflow" : KINDS.get(codexErrorInfo);
  return new Failure(kind ?? (status ? failureKindOfStatus(status) : "runtime_error"), body?.message ?? message, {
    details: { codexErrorInfo },
  });
}

/** For a 400, Codex 0.177 gives the response's body as its message. */
function errorBody(message: string): z.infer<typeof ErrorBody>["error"] | undefined {
  try {
    return ErrorBody.parse(JSON.parse(message)).error;
  } catch {
    return undefined;
  }
}
