import { z } from "zod";
import { describeTool } from "../../chat/describe.ts";
import type { Card } from "../../chat/message.ts";
import type { ErrorInfo } from "../../port/errors.ts";
import type { EventOf, StoredEvent } from "../../port/events.ts";
import type { JsonObject } from "../../port/json.ts";
import type { Translator } from "../exchange.ts";
import { Words } from "../words.ts";
import { ApprovalReply, QuestionReply, type Run } from "./request.ts";

type AgUiEvent = { readonly type: string } & JsonObject;

/** One turn's events as those of an AG-UI run. */
export class AgUiTranslator implements Translator<AgUiEvent> {
  readonly #run: Run;
  readonly #words = new Words<AgUiEvent>({
    start: ({ kind, id: messageId }) =>
      kind === "text"
        ? [{ type: "TEXT_MESSAGE_START", messageId, role: "assistant" }]
        : [
            { type: "REASONING_START", messageId },
            { type: "REASONING_MESSAGE_START", messageId, role: "reasoning" },
          ],
    delta: ({ kind, id: messageId }, delta) => ({ type: `${kind.toUpperCase()}_MESSAGE_CONTENT`, messageId, delta }),
    end: ({ kind, id: messageId }) =>
      (kind === "text" ? ["TEXT_MESSAGE_END"] : ["REASONING_MESSAGE_END", "REASONING_END"]).map((type) => ({
        type,
        messageId,
      })),
  });
  readonly #calls = new Set<string>();

  constructor(run: Run) {
    this.#run = run;
  }

  translate(event: StoredEvent): AgUiEvent[] {
    return [...this.#words.translate(event), ...this.#eventsFor(event)];
  }

  pause(card: Card & StoredEvent): AgUiEvent[] {
    const interrupt = { id: card.decisionId, expiresAt: card.expiresAt, ...asking(card) };
    return [{ type: "RUN_FINISHED", ...this.#run, outcome: { type: "interrupt", interrupts: [interrupt] } }];
  }

  fail({ code, message }: ErrorInfo): AgUiEvent[] {
    return [{ type: "RUN_ERROR", code, message }];
  }

  #eventsFor(event: StoredEvent): AgUiEvent[] {
    const messageId = `${event.turnId}-${event.id}`;
    switch (event.type) {
      case "tool_call_start":
      case "tool_approval_request": {
        const toolCallId = callId(event);
        if (this.#calls.has(toolCallId)) return [];
        this.#calls.add(toolCallId);
        return [
          { type: "TOOL_CALL_START", toolCallId, toolCallName: event.toolName, parentMessageId: messageId },
          { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(event.input ?? {}) },
          { type: "TOOL_CALL_END", toolCallId },
        ];
      }
      case "tool_call_end": {
        const content = JSON.stringify({ status: event.status, result: event.result, error: event.error });
        return [{ type: "TOOL_CALL_RESULT", messageId, toolCallId: callId(event), role: "tool", content }];
      }
      case "plan_update": {
        const content = { steps: event.steps, explanation: event.explanation };
        return [{ type: "ACTIVITY_SNAPSHOT", messageId: `${event.turnId}-plan`, activityType: "plan", content }];
      }
      case "tool_call_progress":
      case "text_retracted":
      case "steer_accepted":
      case "runtime_notice":
        return [{ type: "CUSTOM", name: event.type, value: event }];
      case "agent_end":
        return event.error ? this.fail(event.error) : [this.#finish(event)];
      default:
        return [];
    }
  }

  #finish({ status, output, usage }: EventOf<"agent_end">): AgUiEvent {
    const { costUsd: _, cacheWriteTokens, ...tokens } = usage;
    return {
      type: "RUN_FINISHED",
      ...this.#run,
      outcome: { type: status === "interrupted" ? "cancelled" : "success" },
      result: output ?? undefined,
      usage: [{ ...tokens, cacheWriteInputTokens: cacheWriteTokens }],
    };
  }
}

/** A runtime's ids are unique in a turn, and AG-UI needs them to be so in the whole conversation. */
function callId({ turnId, toolCallId }: { readonly turnId: string; readonly toolCallId: string }): string {
  return `${turnId}-${toolCallId}`;
}

function asking(card: Card & StoredEvent): JsonObject {
  if (card.type === "user_input_request") {
    const { purpose, url, questions } = card;
    return {
      reason: "input_required",
      message: [card.message, ...questions.map(({ text }) => text)].filter(Boolean).join("\n\n"),
      responseSchema: z.toJSONSchema(QuestionReply),
      metadata: { purpose, url, questions },
    };
  }
  const { verb, subject } = describeTool(card);
  return {
    reason: "tool_call",
    toolCallId: callId(card),
    message: `${verb} ${subject}`,
    responseSchema: z.toJSONSchema(ApprovalReply),
    metadata: { toolName: card.toolName, input: card.input, description: card.description },
  };
}
