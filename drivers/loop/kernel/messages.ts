export interface ToolCall {
  readonly id: string;
  readonly name: string;
  readonly input: unknown;
  /** The thinker's own JSON, kept with the call and otherwise unread. */
  readonly native?: unknown;
}

/**
 * `error`: the tool ran and said so. `failed`: it threw or timed out. `denied`: the sandbox or a person refused it.
 * `cancelled`: the cycle ended before it had a result.
 */
export const TOOL_STATUSES = ["ok", "error", "failed", "denied", "cancelled"] as const;
export type ToolStatus = (typeof TOOL_STATUSES)[number];

export interface UserMessage {
  readonly role: "user";
  readonly text: string;
  readonly images?: readonly { readonly mimeType: string; readonly base64: string }[];
}

export interface AssistantMessage {
  readonly role: "assistant";
  readonly text: string;
  readonly calls: readonly ToolCall[];
  /** The thinker's own JSON, such as signed reasoning. */
  readonly native?: unknown;
}

export interface ToolMessage {
  readonly role: "tool";
  readonly callId: string;
  readonly name: string;
  readonly status: ToolStatus;
  readonly text: string;
}

export type Message = UserMessage | AssistantMessage | ToolMessage;

export function toolMessage(call: ToolCall, status: ToolStatus, text: string): ToolMessage {
  return { role: "tool", callId: call.id, name: call.name, status, text };
}

export function cancelled(call: ToolCall): ToolMessage {
  return toolMessage(call, "cancelled", "The call was cut off, and has no result.");
}

/** The replies that the last calls of a cut-off conversation lack. Models refuse a call that has none. */
export function missingReplies(messages: readonly Message[]): ToolMessage[] {
  const index = messages.findLastIndex(({ role }) => role !== "tool");
  const last = messages[index];
  return last?.role === "assistant" ? last.calls.slice(messages.length - index - 1).map(cancelled) : [];
}
