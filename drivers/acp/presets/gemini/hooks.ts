import { Failure, type JsonObject, type TurnResult } from "agent-drover/driver";
import { z } from "zod";
import type { PromptRun, SessionHooks } from "../../extension.ts";
import type { AcpSession } from "../../session.ts";
import { applyUpdate } from "../../updates.ts";
import { toolOf } from "./tools.ts";

const PLAN_TOOLS = ["enter_plan_mode", "exit_plan_mode"];

const Chunk = z.object({
  sessionUpdate: z.string(),
  content: z.object({ text: z.string() }),
  _meta: z.object({ retry: z.boolean() }).optional(),
});

/** Gemini CLI 0.72 tells of mode changes and retries in the model's voice. */
export function geminiHooks(session: AcpSession): SessionHooks {
  return {
    marksAgentTurns: true,
    prompt,
    onNotification(_method, params: JsonObject): boolean {
      const chunk = Chunk.safeParse(params.update).data;
      if (!chunk || session.replaying) return false;
      const { text } = chunk.content;
      if (chunk.sessionUpdate === "agent_thought_chunk") {
        const retrying = chunk._meta?.retry || /^\[Retry \d+\/\d+\] /.test(text);
        if (chunk._meta?.retry) session.turn?.retractMessage();
        if (retrying) session.turn?.emit({ type: "runtime_status", code: "retrying" });
        return retrying;
      }
      const currentModeId = /^\[MODE_UPDATE\] (default|autoEdit|yolo|plan)$/.exec(text)?.[1];
      if (!currentModeId || !isModeChange(session, currentModeId)) return false;
      applyUpdate(session, { sessionUpdate: "current_mode_update", currentModeId }, session.id);
      return true;
    },
  };
}

/** The model can say the same words. They are Gemini CLI's only if we set that mode, or a plan tool is running. */
function isModeChange({ turn, choices, calls }: AcpSession, modeId: string): boolean {
  if (!turn || modeId === choices.menu("mode")?.current) return true;
  return calls.all().some((call) => call.turn === turn && PLAN_TOOLS.includes(toolOf(call.id) ?? ""));
}

async function prompt({ send, finish }: PromptRun): Promise<TurnResult> {
  const { usage, ...reply } = await send();
  // Its output leaves the reasoning out, and so does its total.
  const outputTokens = (usage?.outputTokens ?? 0) + (usage?.thoughtTokens ?? 0);
  const result = finish({ ...reply, usage: usage && { ...usage, outputTokens, totalTokens: undefined } });
  // This is all that it means by `max_tokens`.
  if (result.stopReason === "max_tokens")
    throw new Failure("context_overflow", "The prompt does not fit the model's context.");
  return result;
}
