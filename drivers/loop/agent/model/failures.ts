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
    /** Within a stream, gateways give the status that it is too late to send, and OpenAI gives a word. */
    code: z.unknown().optional(),
    isRetryable: z.boolean().optional(),
    responseHeaders: z.record(z.string(), z.string()).optional(),
    responseBody: z.string().optional(),
    cause: z.unknown().optional(),
  })
  .catch({})
  .transform(({ statusCode, code, ...error }) => ({
    ...error,
    status: statusCode ?? (typeof code === "number" && code >= 400 && code < 600 ? code : undefined),
    word: typeof code === "string" ? code : "",
  }));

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
  const { status = 0, isRetryable = status === 429 || status >= 500, responseHeaders } = CallError.parse(failure.cause);
  if (status >= 300 && !isRetryable) return undefined;
  const asked = askedDelay(responseHeaders);
  if (asked >= 0) return asked <= MAX_RETRY_MS ? asked : undefined;
  return Math.min(FIRST_RETRY_MS * 2 ** (attempt - 1), MAX_RETRY_MS);
}

/** In milliseconds, or NaN. `retry-after` holds seconds or a date. */
function askedDelay({ "retry-after-ms": ms, "retry-after": after = "" }: Record<string, string> = {}): number {
  if (ms) return Number(ms);
  return /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(Date.parse(after) - Date.now(), 0);
}

function toFailure(error: unknown): DroverError {
  if (error instanceof DroverError) return error;
  const { message = String(error), status, word, isRetryable, responseBody = "", cause } = CallError.parse(error);
  // The SDK wraps what a response's stream throws, such as our own limit on its size.
  if (cause instanceof DroverError) return cause;
  const said = status && status >= 300 ? `The model endpoint answered ${status}: ${message}` : message;
  return new Failure(kindOf(`${word} ${message} ${responseBody}`, status, isRetryable), said, { cause: error });
}

function kindOf(text: string, status: number | undefined, isRetryable: boolean | undefined): FailureKind {
  if (!status) return isRetryable ? "endpoint_unreachable" : (failureKindOfMessage(text) ?? "runtime_error");
  const kind = status === 413 ? "context_overflow" : failureKindOfStatus(status);
  return kind === "runtime_error" ? (failureKindOfMessage(text) ?? kind) : kind;
}
