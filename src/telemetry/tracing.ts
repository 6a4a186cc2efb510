import { context, ROOT_CONTEXT, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import type { TurnObserver } from "../host/observers.ts";
import type { EventOf } from "../port/events.ts";
import { VERSION } from "../version.ts";

/** A span for each turn and tool call, named as OpenTelemetry's GenAI conventions say. No content goes into them. */
export const traceTurn: TurnObserver = ({ turnId, threadId, agentId, runtime, model, isInRequest }) => {
  const tracer = trace.getTracer("agent-drover", VERSION);
  const attributes = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.id": agentId,
    "gen_ai.agent.name": runtime,
    "gen_ai.conversation.id": threadId,
    "gen_ai.request.model": model,
    "drover.turn.id": turnId,
  };
  const turn = tracer.startSpan(
    `invoke_agent ${runtime}`,
    { attributes },
    isInRequest ? context.active() : ROOT_CONTEXT,
  );
  if (!turn.isRecording()) return undefined;

  const calls = new Map<string, Span>();
  return (event) => {
    if (event.type === "tool_call_start") {
      const { toolName, toolCallId, parentToolCallId = "" } = event;
      const call = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": toolName,
        "gen_ai.tool.call.id": toolCallId,
      };
      const parent = trace.setSpan(ROOT_CONTEXT, calls.get(parentToolCallId) ?? turn);
      calls.set(toolCallId, tracer.startSpan(`execute_tool ${toolName}`, { attributes: call }, parent));
    } else if (event.type === "tool_call_end") {
      const call = calls.get(event.toolCallId)?.setAttribute("drover.tool.status", event.status);
      if (event.status === "failed") call?.setStatus({ code: SpanStatusCode.ERROR });
      call?.end();
      calls.delete(event.toolCallId);
    } else if (event.type === "agent_end") {
      for (const call of calls.values()) call.end();
      endTurn(turn, event);
    }
  };
};

function endTurn(span: Span, { status, stopReason, usage, error }: EventOf<"agent_end">): void {
  span.setAttributes({
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.response.finish_reasons": [stopReason],
    "drover.turn.status": status,
    "error.type": error?.code,
  });
  if (error) span.setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}
