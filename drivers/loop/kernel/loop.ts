import { act } from "./act.ts";
import { KernelError } from "./errors.ts";
import type { Steps, TerminalEvent } from "./events.ts";
import { applyReplies, type Reply } from "./replies.ts";
import type { Scope } from "./scope.ts";
import { takeSnapshot, waitsOf } from "./snapshot.ts";
import { screen } from "./speak.ts";
import { think } from "./think.ts";

/** Think, act, and think again, until there is an answer or a reason to stop. With `replies`, it is a resume. */
export async function* loop(scope: Scope, replies?: readonly Reply[]): Steps<TerminalEvent> {
  const { ports, limits, progress, signal } = scope;
  const bounds = await begin(scope, replies !== undefined);
  if (replies) yield* applyReplies(scope, replies);

  for (;;) {
    if (progress.draft) return yield* suspend(scope, "waiting");
    if (progress.slots.length > 0) {
      yield { type: "state", state: "acting", round: progress.round };
      const stop = yield* act(scope);
      if (stop) return yield* suspend(scope, stop);
    }

    const last = progress.messages.at(-1);
    if (progress.round > 0 && last?.role === "assistant") {
      await ports.hooks.afterCycle(last.text);
      return { type: "done", text: last.text };
    }
    signal.throwIfAborted();
    if (progress.round >= limits.maxRounds)
      throw new KernelError("max_rounds", `There was no answer within ${limits.maxRounds} rounds.`);
    if (scope.takePause()) return yield* suspend(scope, "paused");

    yield { type: "state", state: "thinking", round: progress.round + 1 };
    const thought = yield* think(scope, bounds);
    progress.round += 1;
    if (thought.usage) yield { type: "usage", usage: thought.usage };
    await ports.hooks.afterThink(thought);
    yield* screen(scope, thought);
  }
}

/** Returns the sandbox's bounds. */
async function begin({ ports, progress }: Scope, resumed: boolean): Promise<string> {
  const { context, messages, reflection } = progress;
  const bounds = ports.sandbox.bounds();
  const start = { context, messages, reflection, resumed, bounds };
  await ports.hooks.beforeCycle(start);
  progress.reflection = start.reflection;
  return bounds;
}

async function* suspend({ agentId, progress }: Scope, state: "waiting" | "paused"): Steps<TerminalEvent> {
  yield { type: "state", state, round: progress.round };
  const snapshot = takeSnapshot(agentId, progress);
  return state === "paused" ? { type: state, snapshot } : { type: state, waits: waitsOf(snapshot), snapshot };
}
