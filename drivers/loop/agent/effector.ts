import type { Questionnaire, ToolIdentity, ToolOutcome } from "agent-drover/driver";
import type { CallTraits, Effect, Effector } from "../kernel/index.ts";
import type { Design } from "./design.ts";
import { RunAborted } from "./result.ts";
import type { Run } from "./run.ts";

/** Runs the run's tools. An effect's `detail` is the `ToolOutcome`, or for a question the `Questionnaire`. */
export function toolEffector({ id, options, stages }: Design, run: Run): Effector {
  const { controls, tally } = run;
  const identity = identityOf(id, run);
  return {
    traits({ name }): CallTraits {
      const tool = run.tools.get(name);
      return { parallel: tool?.parallel ?? true, repeatable: tool?.idempotent ?? false };
    },

    async act(call, signal): Promise<Effect> {
      const checked = await run.check(call);
      if ("problem" in checked) {
        run.reportCall("tool_rejected", call);
        return { text: checked.problem, isError: true };
      }

      let card: Questionnaire | undefined;
      const suspend = async (asked: Questionnaire): Promise<never> => {
        card ??= asked;
        throw new Error("The run is suspended until the question is answered.");
      };
      run.reportCall("tool_started", call);
      const outcome = await stages.act(run, checked, {
        toolCallId: call.id,
        identity,
        signal,
        middleware: options.middleware,
        ask: controls.ask ?? suspend,
        progress: (text) => controls.progress?.(call, text),
      });
      if (card) return { question: card.questions.map(({ text }) => text).join("\n"), detail: card };

      const broke = outcome.fault !== undefined || outcome.status === "cancelled";
      run.reportCall(broke ? "tool_failed" : "tool_finished", call);
      if (broke) throw failureOf(outcome);
      tally.toolCalls += 1;
      if (!tally.usedTools.includes(call.name)) tally.usedTools.push(call.name);
      return { text: await stages.observe(run, outcome), isError: outcome.status === "failed", detail: outcome };
    },
  };
}

function failureOf({ fault, text, cause }: ToolOutcome): RunAborted {
  return new RunAborted(fault === "timeout" ? "tool_timeout" : "tool_failed", text, { cause });
}

/** A run stands for a turn, and its session for a thread. There is no workspace. */
function identityOf(agentId: string, { info }: Run): ToolIdentity {
  const { runId, sessionId = runId, userId, metadata = {} } = info;
  const actors = userId ? [userId] : [];
  return { agentId, threadId: sessionId, turnId: runId, workspaceId: "", actor: userId, actors, metadata };
}
