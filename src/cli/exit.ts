export const EXIT = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

/** One line, with the code where there is one. */
export function reportError(error: unknown): void {
  const { code, message } = Object(error) as { code?: string; message?: string };
  process.stderr.write(`drover: ${message ?? String(error)}${code ? ` (${code})` : ""}\n`);
  process.exitCode = code === "invalid_request" || code === "invalid_config" ? EXIT.usage : EXIT.failed;
}
