import { addUsage, NO_USAGE } from "agent-drover/driver";
import { type Awaitable, completeHooks, type Hooks, type Memory, type Ports } from "../kernel/index.ts";
import type { Design } from "./design.ts";
import { toolEffector } from "./effector.ts";
import { retryDelay } from "./model/failures.ts";
import { toRunAborted } from "./result.ts";
import type { Run } from "./run.ts";
import { policySandbox } from "./sandbox.ts";

/** Plugs the stages of one run into the kernel's seven ports. */
export function portsFor(design: Design, run: Run, reflection?: string): Ports {
  const { stages } = design;
  return {
    thinker: { think: (prompt, signal) => stages.think(run, prompt, signal), retryDelay },
    effector: toolEffector(design, run),
    sandbox: policySandbox(design, run),
    hooks: hooksFor(design, run, reflection),
    memory: memoryFor(design, run),
    budget: {
      maxTokens: Infinity,
      trimContext: (context) => context,
      trimMessages: (messages) => stages.projection(run, messages),
    },
    closer: { close: () => {} },
  };
}

function hooksFor({ stages, options }: Design, run: Run, reflection?: string): Hooks {
  const { tally } = run;
  return completeHooks({
    beforeCycle(start): void {
      start.reflection ??= reflection;
    },
    beforeThink: ({ messages }) => run.controls.beforeRound?.(messages),
    afterThink({ usage = NO_USAGE }): Awaitable<void> {
      tally.modelCalls += 1;
      tally.usage = addUsage(tally.usage, usage);
      return stages.budget(run);
    },
    afterAct(_call, { status }, error): void {
      if (status === "failed" && options.onToolFailure === "abort") throw toRunAborted(error, "tool_failed");
    },
    async afterCycle(text): Promise<void> {
      run.output = await stages.finalize(run, text);
    },
  });
}

function memoryFor({ options: { memory, recall } }: Design, run: Run): Memory {
  const { sessionId } = run.info;
  return {
    recall: recall ?? (() => []),
    async remember({ outcome, messages }): Promise<void> {
      if (outcome !== "done" || !memory || !sessionId) return;
      await memory.save(sessionId, messages);
      run.report({ type: "memory_saved", count: messages.length });
    },
  };
}
