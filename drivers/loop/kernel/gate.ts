import type { RulingEvent, Steps } from "./events.ts";
import { type ToolCall, toolMessage } from "./messages.ts";
import { type Awaitable, type Ruling, VERDICTS } from "./ports.ts";
import type { Scope } from "./scope.ts";
import type { Slot } from "./snapshot.ts";

/** Asks the sandbox, and fails closed. */
export async function rule(ask: () => Awaitable<Ruling>, call?: ToolCall): Promise<RulingEvent> {
  const record = { type: "ruling", by: "sandbox", call } as const;
  try {
    const { verdict, reason } = await ask();
    if (VERDICTS.includes(verdict)) return { ...record, verdict, reason };
    return { ...record, verdict: "deny", reason: "The sandbox gave no verdict." };
  } catch (error) {
    return { ...record, verdict: "deny", reason: "The sandbox could not rule.", error };
  }
}

/** Rules on the calls that are due: the whole round if it is atomic, else the next group up to its first ask. */
export async function* gateCalls({ ports, limits, progress, signal }: Scope, groupSize: number): Steps {
  const due = limits.atomicRounds ? progress.slots : progress.slots.slice(0, groupSize);
  for (const [index, { call, stage }] of due.entries()) {
    if (stage === "approval" && !limits.atomicRounds) return;
    if (stage !== "new") continue;
    yield { type: "tool_call", call };
    const ruling = await rule(() => ports.sandbox.ruleOnCall(call, signal), call);
    signal.throwIfAborted();
    progress.slots[index] = slotAfter(call, ruling);
    yield ruling;
    if (ruling.verdict === "ask" && !limits.atomicRounds) return;
  }
}

export function deniedSlot(call: ToolCall, reason: string | undefined): Slot {
  return { call, stage: "settled", result: toolMessage(call, "denied", denial(reason)) };
}

/** The one form in which a thinker learns of a refusal. */
export function denial(reason: string | undefined): string {
  return `[denied: ${reason || "declined"}]`;
}

function slotAfter(call: ToolCall, { verdict, reason }: Ruling): Slot {
  if (verdict === "allow") return { call, stage: "cleared" };
  return verdict === "ask" ? { call, stage: "approval", question: reason ?? "" } : deniedSlot(call, reason);
}
