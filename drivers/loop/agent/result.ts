import { hasCode, messageOf, type Usage } from "agent-drover/driver";
import { KernelError, type KernelErrorCode, type Message, type Wait } from "../kernel/index.ts";
import type { Checkpoint } from "./request.ts";

export type AbortReason =
  | "input_rejected"
  | "policy_denied"
  | "approval_denied"
  | "budget_exceeded"
  | "max_rounds"
  | "output_invalid"
  | "model_failed"
  | "tool_failed"
  | "tool_timeout"
  | "invalid_checkpoint"
  | "invalid_replies"
  | "cancelled"
  /** Only from `run` and `resume`, which have no other way to say so. */
  | "suspended"
  /** Your own code threw: see `cause`. */
  | "error";

export class RunAborted extends Error {
  override readonly name = "RunAborted";
  readonly reason: AbortReason;

  constructor(reason: AbortReason, message: string, options?: ErrorOptions) {
    super(message, options);
    this.reason = reason;
  }
}

export interface RunSummary {
  readonly modelCalls: number;
  /** Those that ran to a result. */
  readonly toolCalls: number;
  /** In the order of first use. */
  readonly usedTools: readonly string[];
  /** By the wall clock, waits included. */
  readonly durationMs: number;
  readonly abortReason?: AbortReason;
}

export type RunEnding =
  | {
      readonly status: "completed";
      readonly text: string;
      readonly output?: unknown;
      readonly stopReason: "end_turn" | "max_tokens" | "refusal";
    }
  /** After a pause there are no waits. */
  | { readonly status: "suspended"; readonly waits: readonly Wait[]; readonly checkpoint: Checkpoint }
  | { readonly status: "aborted"; readonly error: RunAborted };

export type RunResult = RunEnding & {
  readonly runId: string;
  readonly usage: Usage;
  readonly summary: RunSummary;
  /** The whole conversation, as far as it got. */
  readonly messages: readonly Message[];
};

export type CompletedRun = Extract<RunResult, { status: "completed" }>;

const KERNEL_REASONS: Partial<Record<KernelErrorCode, AbortReason>> = {
  max_rounds: "max_rounds",
  tool_timeout: "tool_timeout",
  invalid_snapshot: "invalid_checkpoint",
  invalid_replies: "invalid_replies",
};

export function toRunAborted(cause: unknown, otherwise: AbortReason): RunAborted {
  return cause instanceof RunAborted
    ? cause
    : new RunAborted(reasonOf(cause) ?? otherwise, messageOf(cause), { cause });
}

function reasonOf(error: unknown): AbortReason | undefined {
  if (error instanceof KernelError) return KERNEL_REASONS[error.code];
  return hasCode(error, "budget_exceeded") ? error.code : undefined;
}
