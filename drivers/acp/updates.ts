import type { AcpSession } from "./session.ts";
import { textOfBlock } from "./translate/content.ts";
import type { AcpTurn } from "./turn.ts";
import type { SessionUpdate, UpdateOf } from "./wire.ts";

/** Acts on one `session/update` of a session, or of one of its sub-agents. */
export function applyUpdate(session: AcpSession, update: SessionUpdate, sessionId: unknown): void {
  if (sessionId === session.id) applyToSession(session, update);
  if (session.replaying) return;
  switch (update.sessionUpdate) {
    case "agent_message_chunk":
    case "agent_thought_chunk": {
      const kind = update.sessionUpdate === "agent_message_chunk" ? "text" : "reasoning";
      const delta = textOfBlock(update.content);
      const { turn, parentToolCallId } = session.originOf(sessionId, delta !== "") ?? {};
      if (parentToolCallId) turn?.emit({ type: "subagent_delta", parentToolCallId, kind, delta });
      else if (sessionId === session.id) turn?.say(kind, delta, update.messageId);
      return;
    }
    case "tool_call":
    case "tool_call_update": {
      const origin = update.sessionUpdate === "tool_call" && session.originOf(sessionId, true);
      if (origin) session.calls.add(update, origin);
      else session.calls.update(update);
      for (const item of update.content ?? []) {
        // A call may refer to any session, also to another thread's.
        if (item.type === "session" && session.hasChild(item.sessionId))
          session.adopt(item.sessionId, update.toolCallId);
      }
      return;
    }
    case "subagent_update":
      observeSubagent(session, update, sessionId);
  }
}

/** A child is attributed as it is announced, and again when it gets new work, perhaps in a later turn. */
function observeSubagent(session: AcpSession, child: UpdateOf<"subagent_update">, parentId: unknown): void {
  const { calls } = session;
  const known = session.originOf(child.sessionId);
  if (known && (child.state?.state !== "running" || calls.get(known.parentToolCallId ?? "")?.turn === known.turn))
    return;
  const parent = session.originOf(parentId);
  // Until a call refers to it, its parent's latest open call is the one that can have started it.
  const starter = calls
    .all()
    .findLast(({ turn, parentToolCallId }) => turn === parent?.turn && parentToolCallId === parent.parentToolCallId);
  session.adopt(child.sessionId, starter?.id ?? parent?.parentToolCallId);
}

/** What only the session itself can say. Its facts hold also between turns and in a replay. */
function applyToSession(session: AcpSession, update: SessionUpdate): void {
  const turn = session.replaying ? undefined : session.turn;
  switch (update.sessionUpdate) {
    case "available_commands_update":
      session.commands = update.availableCommands.map(({ name, description = "", input }) => {
        return { name, description, kind: "turn", inputHint: input?.hint };
      });
      session.advertised.resolve();
      return;
    case "current_mode_update":
    case "config_option_update":
      observeChoices(session, update, turn);
      return;
    case "usage_update":
      observeUsage(session, update, turn);
      return;
    case "plan":
      turn?.emit({
        type: "plan_update",
        steps: update.entries.map(({ content, status }) => ({ text: content, status })),
      });
      return;
    case "session_info_update":
      if (update.title) turn?.emit({ type: "runtime_event", name: "title", data: { title: update.title } });
      return;
    case "notice": {
      const message = update.description ? `${update.title}: ${update.description}` : update.title;
      turn?.emit({ type: "runtime_notice", code: `agent_${update.severity ?? "info"}`, message });
      return;
    }
    case "compaction_update":
      if (update.status === "in_progress") turn?.emit({ type: "runtime_status", code: "compacting" });
      if (update.status !== "completed" || session.replaying) return;
      // Instructions that went into a prompt may be summarized away, so the next one repeats them.
      session.compactions += 1;
      session.state = { ...session.state, instructed: undefined };
  }
}

function observeChoices(
  { choices }: AcpSession,
  update: UpdateOf<"current_mode_update" | "config_option_update">,
  turn: AcpTurn | undefined,
): void {
  const before = choices.menu("mode")?.current;
  if ("currentModeId" in update) choices.observeCurrent("mode", update.currentModeId);
  else choices.observe(update);
  const mode = choices.menu("mode");
  if (!mode || mode.current === before) return;
  const planMode = mode.current === choices.planModeId;
  // Plan mode is laid over the thread's permission mode, which is back in force afterwards.
  const chosen = !planMode && before !== choices.planModeId && mode.values.some(({ id }) => id === mode.current);
  turn?.emit({ type: "mode_update", planMode, permissionMode: chosen ? mode.current : undefined });
}

/** The cost is the session's running total. One that fell was counted anew by another process. */
function observeUsage(
  session: AcpSession,
  { used, size, ...update }: UpdateOf<"usage_update">,
  turn: AcpTurn | undefined,
): void {
  const cost = session.hooks.countsUsage ? undefined : update.cost;
  const before = session.state.costUsd ?? 0;
  const costUsd = cost && (cost.amount < before ? cost.amount : cost.amount - before);
  if (cost) session.state = { ...session.state, costUsd: cost.amount };
  turn?.spend({ costUsd }, { usedTokens: used, maxTokens: size });
}
