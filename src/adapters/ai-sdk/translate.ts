import type { Card, QuestionCard } from "../../chat/message.ts";
import type { DroverError } from "../../port/errors.ts";
import type { EventOf, StopReason, StoredEvent } from "../../port/events.ts";
import type { JsonObject } from "../../port/json.ts";
import type { Translator } from "../exchange.ts";
import { Words } from "../words.ts";

type Chunk = { readonly type: string } & JsonObject;

/** A card of questions is a call of this tool, which the page answers with `addToolOutput`. */
export const QUESTION_TOOL = "drover_question";

/** The tools are the agent's: the page knows no types for them, and must not try to run them. */
const AGENTS_OWN = { dynamic: true, providerExecuted: true };

const FINISH_REASONS: Record<StopReason, string> = {
  end_turn: "stop",
  max_tokens: "length",
  refusal: "content-filter",
  error: "error",
  max_rounds: "other",
  interrupted: "other",
  budget: "other",
};

/** One turn's events as the chunks of one UI message. */
export class UiMessageTranslator implements Translator<Chunk> {
  readonly #words = new Words<Chunk>({
    start: ({ kind, id }) => [{ type: `${kind}-start`, id }],
    delta: ({ kind, id }, delta) => ({ type: `${kind}-delta`, id, delta }),
    end: ({ kind, id }) => [{ type: `${kind}-end`, id }],
  });
  readonly #openCalls = new Set<string>();
  /** The call that the page was last asked to approve. */
  #asked: string | undefined;

  translate(event: StoredEvent): Chunk[] {
    return [...this.#words.translate(event), ...this.#chunksFor(event)];
  }

  pause(card: Card): Chunk[] {
    const asked = card.type === "tool_approval_request" ? card.toolCallId : undefined;
    this.#asked = asked;
    // The SDK sends an answer only once every other call has an output. The real one replaces this later.
    const others = [...this.#openCalls].filter((id) => id !== asked).map((id) => output(id, { status: "running" }));
    const asking =
      card.type === "tool_approval_request"
        ? [this.#start(card), { type: "tool-approval-request", approvalId: card.decisionId, toolCallId: asked }]
        : [question(card)];
    return [...others, ...asking, { type: "finish", finishReason: "tool-calls" }];
  }

  fail({ message }: DroverError): Chunk[] {
    return [{ type: "error", errorText: message }];
  }

  #chunksFor(event: StoredEvent): Chunk[] {
    switch (event.type) {
      case "tool_call_start":
        return [this.#start(event)];
      case "tool_call_end":
        this.#openCalls.delete(event.toolCallId);
        return [callEnding(event, event.toolCallId === this.#asked)];
      case "tool_approval_request":
        return event.status === "pending" && !this.#openCalls.has(event.toolCallId) ? [this.#start(event)] : [];
      case "user_input_request": {
        const { decisionId, status, answers } = event;
        // Marked as the agent's own, so that the page does not send it again.
        return status === "pending"
          ? []
          : [{ ...question(event), ...AGENTS_OWN }, output(decisionId, { status, answers })];
      }
      case "plan_update":
        return [{ type: "data-plan", id: "plan", data: { steps: event.steps, explanation: event.explanation } }];
      case "runtime_notice":
        return [{ type: "data-notice", data: { code: event.code, message: event.message } }];
      case "steer_accepted":
        return [{ type: "data-steer", data: { text: event.text, actor: event.actor } }];
      case "text_retracted":
        return [{ type: "data-retracted", data: { text: event.text, reasoning: event.reasoning } }];
      case "tool_call_progress":
        return [
          { type: "data-progress", data: { toolCallId: event.toolCallId, text: event.progress }, transient: true },
        ];
      case "agent_end":
        // What was asked about but never reported as a call has no end of its own.
        return [...[...this.#openCalls].map((id) => output(id, null)), ...turnEnding(event)];
      default:
        return [];
    }
  }

  #start({ toolCallId, toolName, input }: Omit<EventOf<"tool_call_start">, "type">): Chunk {
    this.#openCalls.add(toolCallId);
    return { type: "tool-input-available", toolCallId, toolName, input: input ?? {}, ...AGENTS_OWN };
  }
}

function question({ decisionId, purpose, message, url, questions }: QuestionCard): Chunk {
  const input = { purpose, message, url, questions };
  return { type: "tool-input-available", toolCallId: decisionId, toolName: QUESTION_TOOL, input, dynamic: true };
}

function output(toolCallId: string, value: unknown): Chunk {
  return { type: "tool-output-available", toolCallId, output: value, ...AGENTS_OWN };
}

function callEnding({ toolCallId, status, result, error }: EventOf<"tool_call_end">, wasAsked: boolean): Chunk {
  // The SDK's types promise that a denied call has an approval.
  if (status === "rejected" && wasAsked) return { type: "tool-output-denied", toolCallId };
  if (status === "completed" || status === "backgrounded") return output(toolCallId, result ?? { status });
  const errorText = error ?? (result === undefined ? status : JSON.stringify(result));
  return { type: "tool-output-error", toolCallId, errorText, ...AGENTS_OWN };
}

function turnEnding({ status, stopReason, usage, error, output }: EventOf<"agent_end">): Chunk[] {
  const messageMetadata = { status, usage, error, output };
  const finish = { type: "finish", finishReason: FINISH_REASONS[stopReason], messageMetadata };
  // The SDK reads nothing after an error.
  return error ? [finish, { type: "error", errorText: error.message }] : [finish];
}
