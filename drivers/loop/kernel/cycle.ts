import { KernelError } from "./errors.ts";
import type { CycleEvent, KernelEvent, TerminalEvent } from "./events.ts";
import { loop } from "./loop.ts";
import { cancelled } from "./messages.ts";
import type { Awaitable, CycleFacts, Outcome } from "./ports.ts";
import type { Reply } from "./replies.ts";
import type { Scope } from "./scope.ts";

/** Runs the loop and sees to its end, which is reported once however it comes, the consumer's leaving included. */
export async function* cycle(
  scope: Scope,
  audit: CycleEvent[],
  replies?: readonly Reply[],
): AsyncGenerator<KernelEvent, void> {
  const { agentId } = scope;
  const steps: AsyncIterator<CycleEvent, TerminalEvent> = loop(scope, replies);
  let ending: TerminalEvent | undefined;
  try {
    for (let record = audit.shift(); record; record = audit.shift()) yield { agentId, ...record };
    let step = await steps.next();
    for (; !step.done; step = await steps.next()) yield { agentId, ...step.value };
    ending = step.value;
  } catch (error) {
    ending = { type: "error", error };
  } finally {
    await quietly(() => steps.return?.());
    ending = await conclude(scope, ending);
  }
  if (ending) yield { agentId, ...ending };
}

/** `ending` is absent when the consumer left. A memory that fails turns any other ending into an error. */
async function conclude(scope: Scope, ending: TerminalEvent | undefined): Promise<TerminalEvent | undefined> {
  const { ports, progress } = scope;
  if (outcomeOf(scope, ending) !== "suspended") {
    // Every call gets its reply, so that the conversation can be continued.
    for (const slot of progress.slots) progress.messages.push("result" in slot ? slot.result : cancelled(slot.call));
  }
  let final = ending;
  try {
    await ports.memory.remember(factsOf(scope, ending));
  } catch (error) {
    if (ending && ending.type !== "error") final = { type: "error", error };
  }
  if (final?.type === "error") {
    const { error } = final;
    await quietly(() => ports.hooks.onError(error));
  }
  await quietly(() => ports.hooks.onCycleEnd(factsOf(scope, final)));
  return final;
}

function factsOf(scope: Scope, ending: TerminalEvent | undefined): CycleFacts {
  const { round, messages } = scope.progress;
  const text = ending?.type === "done" ? ending.text : "";
  return { agentId: scope.agentId, outcome: outcomeOf(scope, ending), rounds: round, text, messages };
}

function outcomeOf({ signal }: Scope, ending: TerminalEvent | undefined): Outcome {
  if (!ending) return "aborted";
  if (ending.type === "done") return "done";
  if (ending.type !== "error") return "suspended";
  if (signal.aborted) return "aborted";
  return ending.error instanceof KernelError && ending.error.code === "max_rounds" ? "max_rounds" : "error";
}

/** For what runs once the ending is decided, and so cannot change it. */
async function quietly(work: () => Awaitable<unknown>): Promise<void> {
  try {
    await work();
  } catch {}
}
