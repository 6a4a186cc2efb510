import { STATUS_CODES } from "node:http";
import { z } from "zod";
import { DroverError, diskFull, ErrorCode } from "../port/errors.ts";
import { JsonObject } from "../port/json.ts";

const STATUSES: Record<ErrorCode, number> = {
  invalid_request: 400,
  invalid_config: 400,
  invalid_answer: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  decision_settled: 409,
  turn_not_running: 409,
  thread_busy: 409,
  thread_unavailable: 409,
  credential_busy: 409,
  history_lost: 409,
  fork_latest_only: 409,
  goal_requires_default_mode: 409,
  too_large: 413,
  unsupported: 422,
  setup_failed: 422,
  command_unavailable: 422,
  mode_unavailable: 422,
  container_required: 422,
  credential_missing: 422,
  credential_incompatible: 422,
  credential_revoked: 422,
  credential_undecryptable: 422,
  input_rejected: 422,
  output_invalid: 422,
  budget_exceeded: 422,
  context_overflow: 422,
  // Not 401, which would say that the caller's own token is wrong.
  auth_required: 424,
  dependency_missing: 424,
  quota_unavailable: 424,
  catalog_unavailable: 424,
  rate_limited: 429,
  limit_reached: 429,
  internal: 500,
  runtime_error: 502,
  endpoint_unreachable: 502,
  process_exited: 502,
  protocol_error: 502,
  frame_too_large: 502,
  install_failed: 502,
  out_of_memory: 502,
  workspace_unavailable: 503,
  closed: 503,
  store_unavailable: 503,
  service_unreachable: 503,
  runtime_stalled: 504,
  disk_full: 507,
};

export const Problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: ErrorCode.describe("Stable: branch on this."),
    detail: z.string().describe("What went wrong, and what to change."),
    details: JsonObject.optional(),
  })
  .describe("An error, as RFC 9457 problem details.");
export type Problem = z.infer<typeof Problem>;

/** What an unexpected error said stays in the log. */
export function problemOf(error: unknown): Problem {
  const { code, message, details }: DroverError = error instanceof DroverError ? error : translate(error);
  const status = STATUSES[code];
  return { type: "about:blank", title: STATUS_CODES[status] ?? "Error", status, code, detail: message, details };
}

/** Fastify refuses some requests itself, before any operation sees them. */
function translate(error: unknown): DroverError {
  const refusal = error instanceof Error && "statusCode" in error && Number(error.statusCode) < 500 ? error : undefined;
  if (!refusal)
    return diskFull(error) ?? new DroverError("internal", "Drover failed unexpectedly. Its log has the cause.");
  return new DroverError(refusal.statusCode === 413 ? "too_large" : "invalid_request", `${refusal.message}.`);
}
