import { KernelError } from "./errors.ts";
import type { RulingEvent, Steps } from "./events.ts";
import { deniedSlot, rule } from "./gate.ts";
import { type ToolCall, toolMessage } from "./messages.ts";
import type { Scope } from "./scope.ts";
import type { Wait } from "./snapshot.ts";
import { say, withhold } from "./speak.ts";

/** The reply to the wait with this `id`. A tool's question takes `text` or a refusal; the others take `approve`. */
export type Reply =
  | { readonly id: string; readonly approve: boolean; readonly reason?: string }
  | { readonly id: string; readonly text: string };

/** There must be exactly one reply for each wait, in their order. */
export function assertReplies(waits: readonly Wait[], replies: readonly Reply[]): void {
  if (replies.length === waits.length && waits.every((wait, index) => fits(wait, replies[index]))) return;
  const expected = waits.map(({ id, kind }) => `{ id: "${id}", ${kind === "question" ? "text" : "approve"} }`);
  throw new KernelError("invalid_replies", `Expected exactly these replies, in order: [${expected.join(", ")}].`);
}

/** Settles what a suspended cycle waited for. It runs no tool. */
export async function* applyReplies(scope: Scope, replies: readonly Reply[]): Steps {
  const { progress, limits } = scope;
  if (progress.draft) {
    const { thought } = progress.draft;
    const ruling = rulingOf(replies[0]);
    progress.draft = undefined;
    yield ruling;
    return ruling.verdict === "allow" ? yield* say(scope, thought) : withhold(scope, ruling.reason);
  }
  const refused = yield* settleWaits(scope, replies);
  const revoked = yield* recheck(scope);
  if (!limits.atomicRounds || !(refused || revoked)) return;
  progress.slots = progress.slots.map((slot) =>
    slot.stage === "cleared" ? deniedSlot(slot.call, "another call of the same batch was refused") : slot,
  );
}

/** Returns whether an approval was refused. */
async function* settleWaits({ progress: { slots } }: Scope, replies: readonly Reply[]): Steps<boolean> {
  const unused = [...replies];
  let refused = false;
  for (const [index, { call, stage }] of slots.entries()) {
    if (stage !== "approval" && stage !== "question") continue;
    const reply = unused.shift();
    if (reply && "text" in reply) {
      slots[index] = { call, stage: "settled", result: toolMessage(call, "ok", reply.text) };
      continue;
    }
    const ruling = rulingOf(reply, call);
    slots[index] = ruling.verdict === "allow" ? { call, stage: "cleared" } : deniedSlot(call, ruling.reason);
    if (stage === "question") continue;
    refused ||= ruling.verdict === "deny";
    yield ruling;
  }
  return refused;
}

/** Returns whether the sandbox took a clearance back. */
async function* recheck({ ports: { sandbox }, progress: { slots }, signal }: Scope): Steps<boolean> {
  const ask = sandbox.recheck?.bind(sandbox);
  let revoked = false;
  for (const [index, { call, stage }] of slots.entries()) {
    if (!ask || stage !== "cleared") continue;
    const ruling = await rule(() => ask(call, signal), call);
    if (ruling.verdict === "deny") {
      slots[index] = deniedSlot(call, ruling.reason);
      revoked = true;
    }
    // A second ask is answered by the approval that the call already has.
    yield ruling.verdict === "ask" ? { ...ruling, verdict: "allow" } : ruling;
  }
  return revoked;
}

function fits(wait: Wait, reply: Reply | undefined): boolean {
  if (reply?.id !== wait.id) return false;
  if ("text" in reply) return wait.kind === "question" && typeof reply.text === "string";
  return reply.approve === false || (reply.approve === true && wait.kind !== "question");
}

function rulingOf(reply: Reply | undefined, call?: ToolCall): RulingEvent {
  const { approve, reason } = reply && "approve" in reply ? reply : { approve: false, reason: undefined };
  return { type: "ruling", by: "reply", call, verdict: approve ? "allow" : "deny", reason };
}
