import { DroverError, Failure, type FailureKind, failureKindOfMessage, failureKindOfStatus } from "agent-drover/driver";
import { z } from "zod";
import { RunAborted } from "../result.ts";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 60_000;

/** The AI SDK's `APICallError`, read by shape so that nothing of the SDK is loaded, or an error sent within a stream. */
const CallError = z
  .object({
    message: z.string().optional(),
    statusCode: z.number().optional(),
    isRetryable: z.boolean().optional(),
    responseHeaders: z.record(z.string(), z.string()).optional(),
    responseBody: z.string().optional(),
    cause: z.unknown().optional(),
  })
  .catch({});

/** Its `cause` is a coded error, such as `auth_required`, whose own `cause` is the provider's. */
export function modelFailed(error: unknown): RunAborted {
  const cause = toFailure(error);
  return new RunAborted("model_failed", cause.message, { cause });
}

/** Backs off for a passing fault, as long as the endpoint asks if it does. Any other is final. */
export function retryDelay(error: unknown, attempt: number): number | undefined {
  const failure = error instanceof RunAborted && error.reason === "model_failed" && error.cause;
  if (!(failure instanceof Failure) || failure.code === "context_overflow" || failure.cause === undefined)
    return undefined;
  const { statusCode = 0, isRetryable, responseHeaders } = CallError.parse(failure.cause);
  if (statusCode >= 300 && !isRetryable) return undefined;
  const asked = Number.parseFloat(responseHeaders?.["retry-after"] ?? "") * 1000;
  if (asked >= 0) return asked <= MAX_RETRY_MS ? asked : undefined;
  return Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), MAX_RETRY_MS);
}

function toFailure(error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  const { message = String(error), statusCode, isRetryable, responseBody = "", cause } = CallError.parse(error);
  // The SDK wraps what a response's stream throws, such as our own limit on its size.
  if (cause instanceof DroverError) return cause;
  const said = statusCode && statusCode >= 300 ? `The model endpoint answered ${statusCode}: ${message}` : message;
  return new Failure(kindOf(`${message} ${responseBody}`, statusCode, isRetryable), said, { cause: error });
}

function kindOf(text: string, status: number | undefined, isRetryable: boolean | undefined): FailureKind {
  const kind = status ? failureKindOfStatus(status) : isRetryable ? "endpoint_unreachable" : "runtime_error";
  return kind === "runtime_error" && (status === 413 || failureKindOfMessage(text) === "context_overflow")
    ? "context_overflow"
    : kind;
}
