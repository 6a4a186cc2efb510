import type { ErrorCode } from "../port/errors.ts";
import { harmless } from "./terminal/text.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, credential: 3, limit: 4, unavailable: 5, interrupted: 130 } as const;

export const EXIT_HELP = `
Exit codes: 0 completed, 1 failed, 2 wrong usage, 3 a key, sign-in or token is missing or was refused,
4 a rate limit or a budget was reached, 5 a CLI, container, endpoint or service is unavailable, 130 interrupted.`;

const CAUSES: [exitCode: number, codes: ErrorCode[]][] = [
  [EXIT.usage, ["invalid_request", "invalid_config", "not_found", "mode_unavailable"]],
  [EXIT.credential, ["auth_required", "unauthorized", "forbidden"]],
  [
    EXIT.credential,
    ["credential_missing", "credential_incompatible", "credential_revoked", "credential_undecryptable"],
  ],
  [EXIT.limit, ["rate_limited", "budget_exceeded"]],
  [EXIT.unavailable, ["dependency_missing", "install_failed", "container_required", "workspace_unavailable"]],
  [EXIT.unavailable, ["endpoint_unreachable", "service_unreachable"]],
];

export function reportError(error: unknown): void {
  const { code } = Object(error) as { code?: ErrorCode };
  process.stderr.write(`drover: ${describeError(error)}\n`);
  process.exitCode = CAUSES.find(([, codes]) => code && codes.includes(code))?.[0] ?? EXIT.failed;
}

/** With the code where there is one. The message may be an agent's own words. */
export function describeError(error: unknown): string {
  const { code, message = String(error) } = Object(error) as { code?: string; message?: string };
  return harmless(code ? `${message} (${code})` : message);
}
