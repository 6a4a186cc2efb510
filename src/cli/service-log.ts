import { pino } from "pino";
import { DroverError } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";

const LEVELS = ["debug", "info", "warn", "error", "silent"];

/** One JSON object a line, on stderr. */
export function serviceLog(given = "info"): Logger {
  const level = given.toLowerCase();
  if (!LEVELS.includes(level))
    throw new DroverError("invalid_config", `The log level must be one of ${LEVELS.join(", ")}.`);
  return pino({ base: null, level, formatters: { level: (label) => ({ level: label }) } }, process.stderr);
}
