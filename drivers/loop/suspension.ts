import {
  answerLabels,
  type DecisionRequest,
  Failure,
  type JsonObject,
  planCard,
  planVerdict,
  type Questionnaire,
  type QuestionOutcome,
  type Resumption,
  type Suspension,
  type Usage,
} from "agent-drover/driver";
import type { Checkpoint } from "./agent/index.ts";
import type { History } from "./history.ts";
import { type Reply, type Wait, waitsOf } from "./kernel/index.ts";
import { seal, unseal } from "./seal.ts";
import { PROPOSE_PLAN } from "./tools/propose-plan.ts";
import type { DescribeCall } from "./translate.ts";

/** What a waiting turn leaves with the host. The messages are in the history. */
export interface Parked {
  readonly checkpoint: Checkpoint;
  readonly usage: Usage;
}

export function suspend({ checkpoint, usage }: Parked, history: History, describe: DescribeCall): Suspension {
  const snapshot = { ...checkpoint.snapshot, messages: [], context: [] };
  const sealed = seal({ checkpoint: { ...checkpoint, snapshot }, usage } satisfies Parked, history.key);
  const request = requestOf(soleWait(checkpoint), describe);
  return { stopReason: "suspended", request, checkpoint: { sealed: sealed.toString("base64") } };
}

/** It has no system message. That is made afresh, since the thread's modes may have changed during the wait. */
export function unpark(stored: JsonObject, history: History): Parked {
  const { checkpoint, usage } = unseal<Parked>(Buffer.from(String(stored.sealed), "base64"), history.key);
  const snapshot = { ...checkpoint.snapshot, messages: [...history.messages] };
  return { checkpoint: { ...checkpoint, snapshot }, usage };
}

export function approvesPlan(checkpoint: Checkpoint, reply: Reply): boolean {
  return isPlan(soleWait(checkpoint)) && "approve" in reply && reply.approve;
}

export function replyOf(checkpoint: Checkpoint, outcome: Resumption["outcome"]): Reply {
  const wait = soleWait(checkpoint);
  const { id } = wait;
  if (isPlan(wait)) {
    const { approved, feedback = "" } = planVerdict(outcome as QuestionOutcome);
    return approved ? { id, approve: true } : { id, approve: false, reason: `plan mode goes on. ${feedback}`.trim() };
  }
  if (outcome.status === "approved") return { id, approve: true };
  if (outcome.status !== "submitted") {
    const reason = [outcome.status === "expired" ? "nobody answered in time" : outcome.status, outcome.reason];
    const text = reason.filter(Boolean).join(": ");
    return wait.kind === "question"
      ? { id, text: `There is no answer (${text}).` }
      : { id, approve: false, reason: text };
  }
  const answers = cardOf(wait).questions.map((question, index) => {
    const labels = answerLabels(question, outcome.answers[index]);
    return `${question.text}\nAnswer: ${labels.join("; ") || "(skipped)"}`;
  });
  return { id, text: answers.join("\n\n") };
}

type CallWait = Exclude<Wait, { kind: "text" }>;

/** The driver's rounds are not atomic and its questions run alone, so a turn waits for one thing at a time. */
function soleWait({ snapshot }: Checkpoint): CallWait {
  const [wait, ...others] = waitsOf(snapshot);
  if (wait && wait.kind !== "text" && others.length === 0) return wait;
  throw new Failure("runtime_error", "The loop was suspended for something other than one call.");
}

function requestOf(wait: CallWait, describe: DescribeCall): DecisionRequest {
  if (wait.kind === "question") return { kind: "question", card: cardOf(wait) };
  const { id: toolCallId, input } = wait.call;
  if (isPlan(wait)) return { kind: "question", card: planCard({ toolCallId, plan: Object(input).plan }) };
  return { kind: "approval", call: { ...describe(wait.call), description: wait.question || undefined } };
}

function isPlan({ call }: CallWait): boolean {
  return call.name === PROPOSE_PLAN;
}

function cardOf({ detail }: CallWait): Questionnaire {
  return detail as Questionnaire;
}
