import type { JsonObject } from "../port/json.ts";

/** A result that says different things to the model and to people. */
export interface ToolResult {
  /** Text, or any JSON value. */
  readonly forModel?: unknown;
  /** What events show in place of `forModel`. The model never sees it. */
  readonly forUser?: unknown;
  /** Names the full result in your own storage. The model is told, so that it can pass it to another tool. */
  readonly ref?: string;
  /** Small facts for your own code, such as a count. The model never sees them. */
  readonly metadata?: JsonObject;
  /** The model learns only that the call succeeded. */
  readonly silent?: boolean;
  /** The call failed in a way that the model may correct. */
  readonly isError?: boolean;
}

const MARK = Symbol.for("drover.toolResult");

/** Marks `result`, so that it is not taken for a JSON value which happens to have the same keys. */
export function toolResult(result: ToolResult): ToolResult {
  return Object.assign({ [MARK]: true }, result);
}

export function asToolResult(returned: unknown): ToolResult {
  const isMarked = typeof returned === "object" && returned !== null && MARK in returned;
  return isMarked ? (returned as ToolResult) : { forModel: returned };
}
