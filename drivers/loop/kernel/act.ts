import { describeError } from "./errors.ts";
import type { Steps } from "./events.ts";
import { gateCalls } from "./gate.ts";
import { cancelled, type ToolCall, toolMessage } from "./messages.ts";
import type { Scope } from "./scope.ts";
import type { Slot } from "./snapshot.ts";
import { withTimeout } from "./timing.ts";

/** Works through the round's calls, a group at a time, until all have results or the cycle must stop. */
export async function* act(scope: Scope): Steps<"waiting" | "paused" | undefined> {
  const { progress, limits, signal } = scope;
  for (;;) {
    yield* deliverResults(scope);
    const [next] = progress.slots;
    if (!next) return undefined;
    signal.throwIfAborted();
    if ("question" in next) return "waiting";
    if (scope.takePause()) return "paused";

    const size = groupSize(scope);
    yield* gateCalls(scope, size);
    if (limits.atomicRounds && progress.slots.some(({ stage }) => stage === "approval")) return "waiting";
    await runGroup(scope, size);
  }
}

/** Moves results into the conversation in call order, whatever the order in which they came. */
async function* deliverResults({ progress }: Scope): Steps {
  for (let [slot] = progress.slots; slot?.stage === "settled"; [slot] = progress.slots) {
    progress.slots.shift();
    progress.messages.push(slot.result);
    yield { type: "tool_result", result: slot.result, detail: slot.detail };
  }
}

/** The calls at the front that may run side by side, or else the first alone. */
function groupSize({ ports, limits, progress: { slots } }: Scope): number {
  if (limits.maxParallel === 1 || slots.length === 1) return 1;
  const serial = slots.findIndex(({ call }) => !ports.effector.traits(call).parallel);
  return serial === -1 ? slots.length : Math.max(serial, 1);
}

/** The calls overlap; the hooks around them do not. */
async function runGroup(scope: Scope, size: number): Promise<void> {
  const { ports, limits, progress, signal } = scope;
  const jobs = progress.slots
    .slice(0, size)
    .flatMap(({ call, stage }, index) => (stage === "cleared" ? { call, index, error: undefined as unknown } : []));
  for (const { call } of jobs) await ports.hooks.beforeAct(call);

  const queue = jobs.values();
  const work = async (): Promise<void> => {
    for (const job of queue) {
      if (signal.aborted) return;
      [progress.slots[job.index], job.error] = await perform(scope, job.call);
    }
  };
  await Promise.all(jobs.slice(0, limits.maxParallel).map(work));

  for (const { call, index, error } of jobs) {
    const slot = progress.slots[index];
    if (slot?.stage === "settled") await ports.hooks.afterAct(call, slot.result, error);
  }
}

/** Never rejects: a tool's failure is feedback. */
async function perform({ ports: { effector }, limits, signal }: Scope, call: ToolCall): Promise<[Slot, unknown?]> {
  for (let retries = 0; ; retries += 1) {
    try {
      const effect = await withTimeout((bounded) => effector.act(call, bounded), limits.toolTimeoutMs, signal);
      const { detail } = effect;
      if ("question" in effect) return [{ call, stage: "question", question: effect.question, detail }];
      const result = toolMessage(call, effect.isError ? "error" : "ok", effect.text);
      return [{ call, stage: "settled", result, detail }];
    } catch (error) {
      if (signal.aborted) return [{ call, stage: "settled", result: cancelled(call) }];
      if (retries < limits.toolRetries && effector.traits(call).repeatable) continue;
      return [{ call, stage: "settled", result: toolMessage(call, "failed", describeError(error)) }, error];
    }
  }
}
