export const KERNEL_ERROR_CODES = [
  "invalid_wiring",
  "boot_failed",
  "closed",
  "max_rounds",
  "tool_timeout",
  "invalid_snapshot",
  "invalid_replies",
  "invalid_record",
] as const;
export type KernelErrorCode = (typeof KERNEL_ERROR_CODES)[number];

/** What the kernel itself fails with. The errors of ports pass through as they are. */
export class KernelError extends Error {
  override readonly name = "KernelError";
  readonly code: KernelErrorCode;

  constructor(code: KernelErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function describeError(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function parseJson(json: string, code: KernelErrorCode): unknown {
  try {
    return JSON.parse(json);
  } catch (cause) {
    throw new KernelError(code, "The text is not JSON.", { cause });
  }
}

export function assertVersion(record: unknown, expected: number, code: KernelErrorCode): void {
  const { version } = Object(record);
  if (version !== expected)
    throw new KernelError(code, `Expected version ${expected}, got ${JSON.stringify(version)}.`);
}
