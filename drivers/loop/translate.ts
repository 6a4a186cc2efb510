import {
  addUsage,
  type DriverEvent,
  DroverError,
  type ToolCallStatus,
  type ToolOutcome,
  type Usage,
  upstream,
} from "agent-drover/driver";
import type { RunAborted } from "./agent/index.ts";
import type { KernelEvent, ToolCall, ToolMessage, ToolStatus } from "./kernel/index.ts";

const CALL_STATUS: Record<ToolStatus, ToolCallStatus> = {
  ok: "completed",
  error: "failed",
  failed: "failed",
  denied: "rejected",
  cancelled: "cancelled",
};

/** How a call appears in Drover's events. */
export type DescribeCall = (call: ToolCall) => { toolCallId: string; toolName: string; input: unknown };

/** Turns the kernel's events into Drover's. The host drops the second start and end of a call to its own tools. */
export class Translator {
  /** The whole turn's, across suspensions. */
  usage: Usage;
  /** What the model has said of a message that is not yet whole. */
  text = "";
  #reasoning = "";
  #isReasoning = false;
  readonly #describe: DescribeCall;
  readonly #maxTokens: number;

  constructor(options: { readonly usage: Usage; readonly maxTokens: number; readonly describe: DescribeCall }) {
    this.usage = options.usage;
    this.#maxTokens = options.maxTokens;
    this.#describe = options.describe;
  }

  translate(event: KernelEvent): DriverEvent[] {
    switch (event.type) {
      case "delta":
        return event.kind === "text" ? this.#say(event.text) : this.#reason(event.text);
      case "retry":
        return [
          ...this.#retract(),
          { type: "runtime_status", code: "retrying", args: { attempt: `${event.attempt}` } },
        ];
      case "usage": {
        const context = { usedTokens: event.usage.inputTokens + event.usage.outputTokens, maxTokens: this.#maxTokens };
        this.#reasoning = "";
        return [...this.#endReasoning(), { type: "usage_update", usage: this.spend(event.usage), context }];
      }
      case "text":
        this.text = "";
        return [];
      // Until then each message goes on into its calls.
      case "done":
        return event.text ? [{ type: "text_end" }] : [];
      case "tool_call":
        return [{ type: "tool_call_start", ...this.#describe(event.call) }];
      case "tool_result":
        return [this.#end(event.result, event.detail as ToolOutcome | undefined)];
      default:
        return [];
    }
  }

  /** Returns the new total. */
  spend(usage: Usage): Usage {
    this.usage = addUsage(this.usage, usage);
    return this.usage;
  }

  #say(delta: string): DriverEvent[] {
    this.text += delta;
    return [...this.#endReasoning(), { type: "text_delta", delta }];
  }

  #reason(delta: string): DriverEvent[] {
    this.#reasoning += delta;
    this.#isReasoning = true;
    return [{ type: "reasoning_delta", delta }];
  }

  #endReasoning(): DriverEvent[] {
    const wasReasoning = this.#isReasoning;
    this.#isReasoning = false;
    return wasReasoning ? [{ type: "reasoning_end" }] : [];
  }

  #retract(): DriverEvent[] {
    const [text, reasoning] = [this.text, this.#reasoning];
    [this.text, this.#reasoning, this.#isReasoning] = ["", "", false];
    return text || reasoning ? [{ type: "text_retracted", text, ...(reasoning && { reasoning }) }] : [];
  }

  /** An answered question has no outcome, and so no result: its text may hold a secret. */
  #end({ callId, name, status, text }: ToolMessage, outcome: ToolOutcome | undefined): DriverEvent {
    const { toolCallId, toolName } = this.#describe({ id: callId, name, input: {} });
    const result = outcome?.result?.content;
    const error = status === "ok" || result !== undefined ? undefined : text;
    return { type: "tool_call_end", toolCallId, toolName, status: CALL_STATUS[status], result, error };
  }
}

export function failureOf(aborted: RunAborted): DroverError {
  return aborted.cause instanceof DroverError ? aborted.cause : upstream(aborted);
}
