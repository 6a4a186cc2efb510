import type { JsonObject, PlanStep, TurnResult } from "agent-drover/driver";
import { listOf } from "agent-drover/driver";
import { z } from "zod";
import type { SessionHooks } from "../../extension.ts";
import type { AcpSession } from "../../session.ts";
import { commandBlocks, WORD_JOINER } from "../../translate/prompt-blocks.ts";
import type { AcpTurn } from "../../turn.ts";
import { Status, Step } from "./plugin.ts";

const Todo = z.object({ content: z.string(), status: z.enum(["pending", "in_progress", "completed"]) });
const TodoUpdate = z.object({ status: z.literal("in_progress"), rawInput: z.object({ todos: listOf(Todo) }) });

const STOP_REASONS = new Map<string | undefined, TurnResult["stopReason"]>([
  ["length", "max_tokens"],
  ["content-filter", "refusal"],
]);

/** Takes usage, retries and stop reasons from the plugin, and plans from the todo tool. */
export function openCodeHooks(session: AcpSession): SessionHooks {
  let retrying = false;
  let lastReason: string | undefined;

  function onStatus(turn: AcpTurn, params: JsonObject): void {
    const { type, attempt } = Status.safeParse(params).data ?? {};
    // The abandoned text may still be on its way when the retry is announced. It is all here when the retry begins.
    if (type === "busy" && retrying) turn.retractMessage();
    retrying = type === "retry";
    if (retrying) turn.emit({ type: "runtime_status", code: "retrying", args: { attempt: String(attempt) } });
  }

  return {
    marksAgentTurns: true,
    countsUsage: true,
    async prompt({ input: { command }, send, finish }): Promise<TurnResult> {
      const blocks = command && commandBlocks({ ...command, args: command.args && literalArguments(command.args) });
      lastReason = undefined;
      const { stopReason } = finish(await send({ blocks }));
      return { stopReason: (stopReason === "end_turn" && STOP_REASONS.get(lastReason)) || stopReason };
    },
    onNotification(method, params): boolean {
      const { turn } = session;
      if (!turn || session.replaying) return false;
      if (method === "_drover/status") onStatus(turn, params);
      const step = method === "_drover/step" && Step.safeParse(params).data;
      if (step) {
        spendStep(turn, step);
        lastReason = step.reason ?? lastReason;
      }
      const todos = TodoUpdate.safeParse(params.update).data?.rawInput.todos;
      if (todos)
        turn.emit({
          type: "plan_update",
          steps: todos.map(({ content, status }): PlanStep => ({ text: content, status })),
        });
      return false;
    },
  };
}

/** A command's arguments go into its template, where OpenCode runs !`…` unasked and inlines each @file. */
function literalArguments(args: string): string {
  return args.replace(/!(?=`)|@/g, `$&${WORD_JOINER}`);
}

function spendStep(turn: AcpTurn, { tokens, cost }: z.infer<typeof Step>): void {
  const { input, output, reasoning, cache } = tokens;
  turn.spend({
    inputTokens: input + cache.read + cache.write,
    outputTokens: output + reasoning,
    cachedInputTokens: cache.read,
    cacheWriteTokens: cache.write,
    reasoningTokens: reasoning,
    // A model whose prices OpenCode doesn't know costs 0.
    costUsd: cost || undefined,
  });
  if (!cost && input + output > 0) turn.unpriced();
}
