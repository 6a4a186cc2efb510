import { z } from "zod";
import type { JsonObject } from "./json.ts";
import { publicMessage } from "./public-message.ts";

/** Why a turn or a control failed. Each means the same for every runtime. */
export const FailureKind = z.enum([
  // What the agent, its process or its model endpoint did.
  "runtime_error",
  "auth_required",
  "rate_limited",
  "context_overflow",
  "endpoint_unreachable",
  "history_lost",
  "process_exited",
  "protocol_error",
  "frame_too_large",
  "runtime_stalled",
  "catalog_unavailable",
  "quota_unavailable",
  // What the workspace lacks.
  "container_required",
  "dependency_missing",
  "install_failed",
  "workspace_unavailable",
  "out_of_memory",
  "disk_full",
  // Drover's own rules.
  "unsupported",
  "command_unavailable",
  "thread_unavailable",
  "thread_busy",
  "mode_unavailable",
  "goal_requires_default_mode",
  "fork_latest_only",
  "credential_missing",
  "credential_incompatible",
  "credential_revoked",
  "credential_undecryptable",
  "credential_busy",
  "input_rejected",
  "output_invalid",
  "budget_exceeded",
]);
export type FailureKind = z.infer<typeof FailureKind>;

export const ErrorCode = z.enum([
  ...FailureKind.options,
  "invalid_request",
  "invalid_config",
  "invalid_answer",
  "unauthorized",
  "forbidden",
  "not_found",
  "conflict",
  "decision_settled",
  "turn_not_running",
  "too_large",
  "setup_failed",
  "limit_reached",
  "closed",
  "store_unavailable",
  "service_unreachable",
  "internal",
]);
export type ErrorCode = z.infer<typeof ErrorCode>;

export const ErrorInfo = z.object({
  code: ErrorCode,
  message: z.string(),
  details: z.record(z.string(), z.unknown()).optional(),
});
export type ErrorInfo = z.infer<typeof ErrorInfo>;

export interface DroverErrorOptions extends ErrorOptions {
  /** Facts for a program to act on. They reach API callers, so they hold no secret. */
  readonly details?: JsonObject;
}

/** The base of every error that Drover throws. Branch on `code`; `message` says what to change. */
export class DroverError<Code extends ErrorCode = ErrorCode> extends Error {
  override readonly name: string = "DroverError";
  readonly code: Code;
  readonly details?: JsonObject;

  constructor(code: Code, message: string, options?: DroverErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = options?.details;
  }

  toJSON(): ErrorInfo {
    return { code: this.code, message: this.message, details: this.details };
  }
}

/** A runtime failure that the user can act on. Its message may be the agent's own words: they are made public here. */
export class Failure extends DroverError<FailureKind> {
  override readonly name: string = "Failure";

  constructor(kind: FailureKind, message: string, options?: DroverErrorOptions) {
    super(kind, publicMessage(message), options);
  }
}

/** The error that `toJSON` stood for. */
export function errorFrom({ code, message, details }: ErrorInfo): DroverError {
  const kind = FailureKind.safeParse(code).data;
  return kind ? new Failure(kind, message, { details }) : new DroverError(code, message, { details });
}

export function hasCode<Code extends ErrorCode>(error: unknown, code: Code): error is DroverError<Code> {
  return error instanceof DroverError && error.code === code;
}

/** Reports whatever an agent or its process failed with, in its own words. Coded errors pass, unless they hide a full disk. */
export function upstream(error: unknown): DroverError {
  const coded = error instanceof DroverError ? error : new Failure("runtime_error", messageOf(error), { cause: error });
  return (VAGUE_CODES.has(coded.code) && diskFull(error)) || coded;
}

const VAGUE_CODES: ReadonlySet<ErrorCode> = new Set(["runtime_error", "process_exited", "workspace_unavailable"]);

/** The failure for an error that tells of a full disk. Programs pass on the system's words for it, but not its code. */
export function diskFull(cause: unknown): Failure | undefined {
  const [words] = /no space left on device|dis[ck] quota exceeded|\bEDQUOT\b/i.exec(messageOf(cause)) ?? [];
  if (!words) return undefined;
  return new Failure("disk_full", `The disk is full (${words}). Delete files, or give it more room, and try again.`, {
    cause,
    details: { cause: publicMessage(messageOf(cause)) },
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The failure that an HTTP status from a model endpoint stands for. */
export function failureKindOfStatus(status: number): FailureKind {
  if (status === 401 || status === 403) return "auth_required";
  if (status === 402 || status === 429) return "rate_limited";
  return "runtime_error";
}
