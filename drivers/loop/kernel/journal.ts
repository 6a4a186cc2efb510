import {
  assertVersion,
  describeError,
  KERNEL_ERROR_CODES,
  KernelError,
  type KernelErrorCode,
  parseJson,
} from "./errors.ts";
import { type KernelEvent, STATES } from "./events.ts";
import { VERDICTS } from "./ports.ts";
import * as shape from "./shape.ts";
import { snapshotShape } from "./snapshot.ts";
import { PORT_ORDER } from "./wiring.ts";

const VERSION = 1;

const { fields, listOf, oneOf, optional, text, toolCall } = shape;
const wait = shape.variants("kind", {
  approval: fields({ id: text, question: text, call: toolCall }),
  question: fields({ id: text, question: text, call: toolCall }),
  text: fields({ id: text, question: text, draft: text }),
});

const ENVELOPE = fields({ agentId: text, dropped: optional(listOf(text)), error: optional(fields({ message: text })) });
const PAYLOAD = shape.variants("type", {
  state: fields({ state: oneOf(STATES), round: shape.count }),
  delta: fields({ kind: oneOf(["text", "reasoning"]), text }),
  retry: fields({ attempt: shape.count }),
  usage: fields({ usage: fields({ inputTokens: shape.number, outputTokens: shape.number }) }),
  text: fields({ text }),
  tool_call: fields({ call: toolCall }),
  ruling: fields({ verdict: oneOf(VERDICTS), by: oneOf(["sandbox", "reply"]), call: optional(toolCall) }),
  tool_result: fields({ result: shape.toolMessage }),
  port_replaced: fields({ port: oneOf(PORT_ORDER) }),
  limits_changed: fields({ before: fields({}), after: fields({}) }),
  done: fields({ text }),
  error: fields({}),
  waiting: fields({ waits: listOf(wait), snapshot: snapshotShape }),
  paused: fields({ snapshot: snapshotShape }),
} satisfies Record<KernelEvent["type"], shape.Shape>);

interface WrittenError {
  readonly message: string;
  readonly code?: KernelErrorCode;
}

/** One line of JSON. What JSON cannot carry is left out, and its path is listed in `dropped`. */
export function encodeEvent(event: KernelEvent): string {
  const dropped = new Set(event.dropped);
  const entries = Object.entries(event).map(([key, value]) => [
    key,
    key === "error" && value !== undefined ? writeError(value, dropped) : toJson(value, key, [], dropped),
  ]);
  const record = {
    version: VERSION,
    ...Object.fromEntries(entries),
    ...(dropped.size > 0 && { dropped: [...dropped] }),
  };
  assertRecord(record);
  return JSON.stringify(record);
}

/** The kernel's own errors come back as `KernelError`, with their codes. */
export function decodeEvent(line: string): KernelEvent {
  const record = Object(parseJson(line, "invalid_record"));
  assertVersion(record, VERSION, "invalid_record");
  assertRecord(record);
  const { version: _, ...event } = record;
  return event.error ? { ...event, error: readError(event.error) } : event;
}

/** A field may be missing if `dropped` says so. */
function assertRecord(record: Pick<KernelEvent, "dropped">): void {
  const fault = ENVELOPE(record, "")[0] ?? PAYLOAD(record, "").find((path) => !record.dropped?.includes(path));
  if (fault) throw new KernelError("invalid_record", `The event has no valid ${fault}.`);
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
