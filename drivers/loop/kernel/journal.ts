import { describeError, KERNEL_ERROR_CODES, KernelError, type KernelErrorCode, parseJson } from "./errors.ts";
import { type KernelEvent, STATES } from "./events.ts";
import { TOOL_STATUSES } from "./messages.ts";
import { VERDICTS } from "./ports.ts";
import { PORT_ORDER } from "./wiring.ts";

const VERSION = 1;

const TYPES = Object.keys({
  state: true,
  delta: true,
  retry: true,
  usage: true,
  text: true,
  tool_call: true,
  ruling: true,
  tool_result: true,
  port_replaced: true,
  limits_changed: true,
  done: true,
  error: true,
  waiting: true,
  paused: true,
} satisfies Record<KernelEvent["type"], true>);

interface WrittenError {
  readonly message: string;
  readonly code?: KernelErrorCode;
}

/** One line of JSON. What JSON cannot carry is left out, and its path is listed in `dropped`. */
export function encodeEvent(event: KernelEvent): string {
  assertNames(event);
  const dropped = new Set(event.dropped);
  const fields = Object.entries(event).map(([key, value]) => [
    key,
    key === "error" && value !== undefined ? writeError(value, dropped) : toJson(value, key, [], dropped),
  ]);
  const losses = dropped.size > 0 && { dropped: [...dropped] };
  return JSON.stringify({ version: VERSION, ...Object.fromEntries(fields), ...losses });
}

/** The kernel's own errors come back as `KernelError`, with their codes. */
export function decodeEvent(line: string): KernelEvent {
  const { version, ...record } = Object(parseJson(line, "invalid_record"));
  if (version !== VERSION)
    throw new KernelError("invalid_record", `Expected a record of version ${VERSION}, got ${version}.`);
  assertNames(record);
  return record.error ? { ...record, error: readError(record.error) } : record;
}

function assertNames(event: KernelEvent): void {
  const expect = (field: string, value: unknown, names: readonly unknown[]): void => {
    if (!names.includes(value)) throw new KernelError("invalid_record", `There is no ${field} named "${value}".`);
  };
  expect("event", event.type, TYPES);
  if (typeof event.agentId !== "string") throw new KernelError("invalid_record", "The event names no agent.");
  if (event.type === "state") expect("state", event.state, STATES);
  if (event.type === "ruling") expect("verdict", event.verdict, VERDICTS);
  if (event.type === "tool_result") expect("status", event.result?.status, TOOL_STATUSES);
  if (event.type === "port_replaced") expect("port", event.port, PORT_ORDER);
}

function writeError(error: unknown, dropped: Set<string>): WrittenError {
  if (!(error instanceof KernelError)) dropped.add("error.class");
  if (error instanceof Error && error.cause !== undefined) dropped.add("error.cause");
  return { message: describeError(error), code: error instanceof KernelError ? error.code : undefined };
}

function readError({ message, code }: WrittenError): Error {
  return code && KERNEL_ERROR_CODES.includes(code) ? new KernelError(code, message) : new Error(message);
}

function toJson(value: unknown, path: string, ancestors: readonly unknown[], dropped: Set<string>): unknown {
  if (value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return value;
  if (!isPlain(value) || ancestors.includes(value)) {
    dropped.add(path);
    return undefined;
  }
  const convert = (child: unknown, key: string | number): unknown =>
    toJson(child, `${path}.${key}`, [...ancestors, value], dropped);
  if (Array.isArray(value)) return value.map(convert);
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, convert(child, key)]));
}

function isPlain(value: unknown): value is object {
  return Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));
}
