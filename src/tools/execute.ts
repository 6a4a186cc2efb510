import { randomUUID } from "node:crypto";
import { abortable, onAbort } from "../port/abort.ts";
import type { TurnChannel } from "../port/context.ts";
import { messageOf } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { publicMessage } from "../port/public-message.ts";
import { DEFAULT_OUTPUT_LIMIT, limitText, limitValue, type OutputLimit } from "../turn/output-limit.ts";
import { Countdown } from "./countdown.ts";
import { ToolDialog } from "./dialog.ts";
import type { ToolIdentity } from "./identity.ts";
import { asToolResult } from "./result.ts";
import type { Tool, ToolContext } from "./tool.ts";

export interface ToolOutcome {
  readonly status: "completed" | "failed" | "cancelled";
  /** For the model. It fits the output limit. */
  readonly text: string;
  /** For `tool_call_end`. It fits the output limit, and holds no secret answer. */
  readonly result?: { readonly content: unknown; readonly ref?: string; readonly metadata?: JsonObject };
  /** For `tool_call_end`, unless the call completed. */
  readonly error?: string;
  /** Set when the tool gave no result. An error that it reported with `isError` is no fault. */
  readonly fault?: "invalid_input" | "timeout" | "threw";
  /** What it threw. */
  readonly cause?: unknown;
}

/** Wraps a run, inside its time-out. It returns what a tool's `run` does. */
export type ToolMiddleware = (
  call: { readonly tool: Tool; readonly input: unknown; readonly context: ToolContext },
  next: () => Promise<unknown>,
) => unknown;

export interface RunToolOptions {
  readonly toolCallId: string;
  readonly identity: ToolIdentity;
  readonly signal: AbortSignal;
  /** Absent: nobody can be asked, and every card is cancelled. */
  readonly ask?: TurnChannel["ask"];
  readonly progress?: (text: string) => void;
  readonly outputLimit?: OutputLimit;
  /** The first is the outermost. */
  readonly middleware?: readonly ToolMiddleware[];
}

export type PreparedCall =
  | { readonly ok: false; readonly outcome: ToolOutcome }
  /** `run` never rejects. It returns at once on a time-out or an abort, even if the tool ignores its signal. */
  | { readonly ok: true; readonly input: unknown; run(options: RunToolOptions): Promise<ToolOutcome> };

/** Validates a call. Running it is a second step, so that policy and approval only ever see valid calls. */
export async function prepareToolCall(tool: Tool, input: unknown): Promise<PreparedCall> {
  const parsed = await tool.parse(input);
  if (parsed.ok) return { ok: true, input: parsed.value, run: (options) => run(tool, parsed.value, options) };
  const error = publicMessage(`Invalid input for ${tool.name}: ${parsed.problem}`);
  return { ok: false, outcome: { status: "failed", fault: "invalid_input", text: error, error } };
}

async function run(tool: Tool, input: unknown, options: RunToolOptions): Promise<ToolOutcome> {
  const { toolCallId, identity, middleware = [], outputLimit = DEFAULT_OUTPUT_LIMIT } = options;
  const stop = new AbortController();
  const { signal } = stop;
  const timeout = `${tool.name} did not finish within ${tool.timeoutMs} ms.`;
  using _cancelling = onAbort(options.signal, () => stop.abort(options.signal.reason));
  using countdown = new Countdown(tool.timeoutMs, () => stop.abort(new DOMException(timeout, "TimeoutError")));
  using dialog = new ToolDialog(options, countdown);
  const context: ToolContext = {
    toolCallId,
    identity,
    signal,
    ask: (card) => dialog.ask(card),
    askCard: (card, decision) => dialog.askCard(card, decision),
    progress: (text) => dialog.progress(limitText(dialog.mask(text), outputLimit)),
  };
  const next = async (index: number): Promise<unknown> => {
    signal.throwIfAborted();
    const layer = middleware[index];
    return layer ? layer({ tool, input, context }, () => next(index + 1)) : tool.run(input, context);
  };

  try {
    return outcomeOf(await abortable(next(0), signal), outputLimit, dialog);
  } catch (cause) {
    if (options.signal.aborted) return CANCELLED;
    if (signal.aborted) return { status: "failed", fault: "timeout", text: timeout, error: timeout };
    const error = publicMessage(dialog.mask(messageOf(cause))) || `${tool.name} failed.`;
    return { status: "failed", fault: "threw", text: error, error, cause };
  }
}

export const CANCELLED: ToolOutcome = {
  status: "cancelled",
  text: "The call was cancelled.",
  error: "The call was cancelled.",
};

function outcomeOf(returned: unknown, limit: OutputLimit, dialog: ToolDialog): ToolOutcome {
  const { forModel, forUser = forModel, ref, metadata, silent, isError } = asToolResult(returned);
  const said = (silent && !isError ? "" : textOf(forModel)) || (isError ? "The call failed." : "Done.");
  const text = limitText(ref && !said.includes(ref) ? `${said}\n[ref: ${ref}]` : said, limit);
  const shown = (value: unknown): unknown => limitValue(dialog.maskValue(value), limit);
  const result = {
    content: shown(forUser ?? ""),
    ...(ref && { ref: String(shown(ref)) }),
    ...(metadata && { metadata: shown(metadata) as JsonObject }),
  };
  if (!isError) return { status: "completed", text, result };
  return { status: "failed", text, result, error: publicMessage(textOf(result.content)) || "The call failed." };
}

function textOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

export function newToolCallId(): string {
  return `call_${randomUUID()}`;
}
