type LogMethod = (fields: Record<string, unknown>, message: string) => void;

/** The part of a structured logger that Drover uses; pino fits. Never give it a prompt or a secret. */
export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
}

const discard: LogMethod = () => {};

export const silentLogger: Logger = { debug: discard, info: discard, warn: discard, error: discard };
