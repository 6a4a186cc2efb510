import { type DriverEvent, type PlanStep, publicMessage } from "agent-drover/driver";
import { isRefusal } from "./failures.ts";
import { type ToolCall, toolCallOf } from "./tool-calls.ts";
import type { Item, Notification, TurnError } from "./wire.ts";

type Voice = "text" | "reasoning";

const PARAGRAPH = "\n\n";

/** Turns the notifications of one native turn into events. It does no I/O. */
export class Translator {
  /** The calls that have started and not ended, by item id. */
  readonly openCalls = new Map<string, ToolCall>();
  /** What has been streamed of the items that are still unfinished, by item id. */
  readonly #streamed = new Map<string, { voice: Voice; text: string }>();
  readonly #hostServer: string | undefined;

  /** `hostServer` names the tool mount, whose calls the host reports itself. */
  constructor(hostServer?: string) {
    this.#hostServer = hostServer;
  }

  translate({ method, params }: Notification): DriverEvent[] {
    switch (method) {
      case "item/agentMessage/delta":
      case "item/plan/delta":
        return this.#stream("text", params.itemId, params.delta);
      case "item/reasoning/summaryTextDelta":
      case "item/reasoning/textDelta":
        return this.#stream("reasoning", params.itemId, params.delta);
      case "item/reasoning/summaryPartAdded":
        return params.summaryIndex > 0 ? this.#stream("reasoning", params.itemId, PARAGRAPH) : [];
      case "item/commandExecution/outputDelta":
        return [{ type: "tool_call_progress", toolCallId: params.itemId, toolName: "exec", progress: params.delta }];
      case "item/started":
        return this.#started(params.item);
      case "item/completed":
        return this.#completed(params.item);
      case "turn/plan/updated":
        return [{ type: "plan_update", steps: params.plan.map(stepOf), explanation: params.explanation ?? undefined }];
      case "model/rerouted": {
        const message = `The vendor answered with ${params.toModel} instead of ${params.fromModel}.`;
        return [{ type: "runtime_notice", code: "model_rerouted", message, args: { model: params.toModel } }];
      }
      case "error":
        if (params.willRetry) return [...this.#retract(), retrying(params.error)];
        return isRefusal(params.error) ? [warning(params.error.message)] : [];
      case "turn/completed":
        return this.#closeStreams();
      default:
        return [];
    }
  }

  /** The ends of the calls that will never report one. */
  cancelCalls(): DriverEvent[] {
    const calls = [...this.openCalls];
    this.openCalls.clear();
    return calls.map(([toolCallId, { toolName }]) => ({
      type: "tool_call_end",
      toolCallId,
      toolName,
      status: "cancelled",
    }));
  }

  #started(item: Item): DriverEvent[] {
    if (item.type === "contextCompaction") return [{ type: "runtime_status", code: "compacting" }];
    // A steer cuts the model short, and the message that it cut never completes.
    if (item.type === "userMessage") return this.#closeStreams();
    // A search starts before its query is known.
    const call = item.type === "webSearch" ? undefined : this.#callOf(item);
    if (!call) return [];
    const { toolName, input } = call;
    this.openCalls.set(item.id, { toolName, input });
    return [{ type: "tool_call_start", toolCallId: item.id, toolName, input }];
  }

  #completed(item: Item): DriverEvent[] {
    if (item.type === "agentMessage" || item.type === "plan") return this.#finish("text", item.id, item.text);
    if (item.type === "reasoning") {
      return this.#finish("reasoning", item.id, item.summary.join(PARAGRAPH) || item.content.join(""));
    }
    const call = this.#callOf(item);
    if (!call) return [];
    const { input, toolName, ...outcome } = call;
    const end: DriverEvent = { type: "tool_call_end", toolCallId: item.id, toolName, ...outcome };
    if (this.openCalls.delete(item.id)) return [end];
    return [{ type: "tool_call_start", toolCallId: item.id, toolName, input }, end];
  }

  #callOf(item: Item): ReturnType<typeof toolCallOf> {
    return item.type === "mcpToolCall" && item.server === this.#hostServer ? undefined : toolCallOf(item);
  }

  #stream(voice: Voice, itemId: string, delta: string): DriverEvent[] {
    const streamed = this.#streamed.get(itemId);
    if (streamed) streamed.text += delta;
    else this.#streamed.set(itemId, { voice, text: delta });
    return [{ type: `${voice}_delta`, delta }];
  }

  /** An item may come whole, in deltas, or in deltas that stop short of its end. */
  #finish(voice: Voice, itemId: string, whole: string): DriverEvent[] {
    const sent = this.#streamed.get(itemId)?.text ?? "";
    this.#streamed.delete(itemId);
    const rest = whole.startsWith(sent) ? whole.slice(sent.length) : "";
    const end: DriverEvent = { type: `${voice}_end` };
    if (rest) return [{ type: `${voice}_delta`, delta: rest }, end];
    return sent ? [end] : [];
  }

  #closeStreams(): DriverEvent[] {
    return this.#takeStreams().map(({ voice }) => ({ type: `${voice}_end` }));
  }

  /** Finished items stay in the history that Codex 0.177 sends with a retry. Only unfinished ones are written again. */
  #retract(): DriverEvent[] {
    const abandoned = { text: "", reasoning: "" };
    for (const { voice, text } of this.#takeStreams()) abandoned[voice] += text;
    const { text, reasoning } = abandoned;
    return text || reasoning ? [{ type: "text_retracted", text, ...(reasoning && { reasoning }) }] : [];
  }

  #takeStreams(): { voice: Voice; text: string }[] {
    const streams = [...this.#streamed.values()];
    this.#streamed.clear();
    return streams;
  }
}

/** A sub-agent's event as its parent's turn shows it, if it does. */
export function underCall(parentToolCallId: string, event: DriverEvent): DriverEvent | undefined {
  switch (event.type) {
    case "text_delta":
      return { type: "subagent_delta", parentToolCallId, kind: "text", delta: event.delta };
    case "reasoning_delta":
      return { type: "subagent_delta", parentToolCallId, kind: "reasoning", delta: event.delta };
    case "tool_call_start":
      return { ...event, parentToolCallId };
    case "tool_call_progress":
    case "tool_call_end":
    case "runtime_notice":
      return event;
    default:
      return undefined;
  }
}

function stepOf({ step, status }: { step: string; status: string }): PlanStep {
  return { text: step, status: status === "inProgress" ? "in_progress" : status === "completed" ? status : "pending" };
}

function warning(message: string): DriverEvent {
  return { type: "runtime_notice", code: "runtime_warning", message: publicMessage(message) };
}

function retrying({ message, additionalDetails }: TurnError): DriverEvent {
  const count = /(?<attempt>\d+)\/(?<maxRetries>\d+)/.exec(message)?.groups;
  const reason = publicMessage(additionalDetails ?? message);
  return { type: "runtime_status", code: "retrying", args: { ...count, reason } };
}
