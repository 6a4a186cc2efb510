import type { EventOf, StoredEvent } from "../port/events.ts";
import { TranscriptRecorder, type WordsPart } from "../turn/transcript.ts";
import type { Card, ChatMessage, ChatPart, ToolPart } from "./message.ts";

type Summary = Omit<ChatMessage, "parts" | "pending">;

interface Slot {
  part: ChatPart;
  /** The transcript's own part, which grows and shrinks in place. */
  readonly words?: WordsPart;
}

/** One turn's message. Its words are the stored transcript's, so the two cannot disagree. */
export class TurnFold {
  readonly #slots = new Map<unknown, Slot>();
  readonly #pending = new Map<string, Card>();
  readonly #transcript = new TranscriptRecorder((words) => this.#slots.set(words, { part: { ...words }, words }));
  #summary: Summary;
  #message: ChatMessage | undefined;

  constructor({ turnId, at }: StoredEvent) {
    this.#summary = { turnId, kind: "prompt", status: "running", startedAt: at };
  }

  add(event: StoredEvent): ChatPart | undefined {
    this.#message = undefined;
    this.#transcript.add(event);
    const change = summaryChange(event, this.#summary);
    if (change) this.#summary = { ...this.#summary, ...change };
    if ("decisionId" in event) {
      if (event.status === "pending") this.#pending.set(event.decisionId, event);
      else this.#pending.delete(event.decisionId);
    }
    return event.type === "agent_end" ? this.#closeCalls() : this.#addPart(event);
  }

  message(): ChatMessage {
    this.#message ??= {
      ...this.#summary,
      parts: [...this.#slots.values()].flatMap(currentPart),
      pending: [...this.#pending.values()],
    };
    return this.#message;
  }

  #addPart(event: StoredEvent): ChatPart | undefined {
    switch (event.type) {
      case "tool_call_start":
        return this.#putCall({ ...this.#callOf(event), input: event.input, parentToolCallId: event.parentToolCallId });
      case "tool_call_progress":
        return this.#addProgress(event.toolCallId, event.progress);
      case "subagent_delta":
        return event.kind === "text" ? this.#addProgress(event.parentToolCallId, event.delta) : undefined;
      case "tool_call_end":
      case "tool_call_late_result":
        return this.#putCall({
          ...this.#callOf(event),
          status: event.status,
          result: event.result,
          error: event.error,
        });
      case "tool_approval_request": {
        const call = this.#callOf(event);
        return this.#putCall({ ...call, input: call.input ?? event.input, approval: event });
      }
      case "user_input_request":
        return this.#put(`question ${event.decisionId}`, { type: "question", card: event });
      case "steer_accepted":
        return this.#put(event.id, { type: "steer", text: event.text, actor: event.actor });
      case "steer_returned": {
        // One that was queued shows as the prompt of its own turn.
        const { id, text, actor, reason, queuedTurnId } = event;
        return queuedTurnId ? undefined : this.#put(id, { type: "steer", text, actor, returnedBecause: reason });
      }
      case "runtime_notice":
        return this.#put(event.id, { type: "notice", code: event.code, message: event.message, args: event.args });
      default:
        return undefined;
    }
  }

  /** A runtime may ask about something that it never reports as a call, and so never ends. */
  #closeCalls(): undefined {
    for (const { part } of this.#slots.values()) {
      if (part.type !== "tool" || part.status !== "running") continue;
      const asked = part.approval?.status;
      this.#putCall({
        ...part,
        status: asked === "approved" ? "completed" : asked === "rejected" ? "rejected" : "cancelled",
      });
    }
  }

  #addProgress(toolCallId: string, text: string): ChatPart | undefined {
    const call = this.#findCall(toolCallId);
    return call && this.#putCall({ ...call, progress: call.progress + text });
  }

  #callOf({ toolCallId, toolName }: Pick<EventOf<"tool_call_start">, "toolCallId" | "toolName">): ToolPart {
    return (
      this.#findCall(toolCallId) ?? {
        type: "tool",
        toolCallId,
        toolName,
        input: undefined,
        status: "running",
        progress: "",
      }
    );
  }

  #findCall(toolCallId: string): ToolPart | undefined {
    const part = this.#slots.get(`call ${toolCallId}`)?.part;
    return part?.type === "tool" ? part : undefined;
  }

  #putCall(call: ToolPart): ChatPart {
    return this.#put(`call ${call.toolCallId}`, call);
  }

  #put(key: string | number, part: ChatPart): ChatPart {
    this.#slots.set(key, { part });
    return part;
  }
}

function currentPart(slot: Slot): ChatPart[] {
  const { part, words } = slot;
  if (words && "text" in part && part.text !== words.text) slot.part = { ...words };
  return words?.text === "" ? [] : [slot.part];
}

function summaryChange(event: StoredEvent, { activity, context }: Summary): Partial<Summary> | undefined {
  switch (event.type) {
    case "agent_start":
      return { kind: event.kind, prompt: event.prompt, command: event.command, actor: event.actor };
    case "agent_end": {
      const { status, stopReason, usage, error, output, at } = event;
      return { status, stopReason, usage, error, output, endedAt: at, activity: undefined };
    }
    case "plan_update":
      return { plan: event.steps };
    case "usage_update":
      return { usage: event.usage, context: event.context ?? context };
    case "runtime_status":
      return { activity: event.code };
    default:
      return activity ? { activity: undefined } : undefined;
  }
}
