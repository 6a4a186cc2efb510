import type { AbortReason } from "./result.ts";
import type { StageName } from "./stages.ts";

/** What happened, without content: no prompt, no text, no tool input or output, and no free-form reason. */
export type RunEvent = RunFact & { readonly runId: string; readonly round: number };

export type RunFact =
  | { readonly type: "run_started" | "run_resumed" | "run_suspended" | "run_completed" }
  | { readonly type: "run_aborted"; readonly reason: AbortReason }
  | { readonly type: "stage_started" | "stage_finished" | "stage_failed"; readonly stage: StageName }
  | { readonly type: "input_validated" | "input_rejected" | "model_retried" }
  | { readonly type: "memory_loaded" | "memory_saved"; readonly count: number }
  | { readonly type: ToolFactType; readonly tool: string; readonly index: number }
  /** `tool` is absent when there is no such tool: the name is then the model's own text. */
  | { readonly type: "tool_rejected"; readonly tool?: string; readonly index: number };

export type ToolFactType =
  | "policy_denied"
  | "approval_requested"
  | "approval_pending"
  | "approval_granted"
  | "approval_denied"
  | "tool_started"
  | "tool_finished"
  | "tool_failed";

/** The run does not wait for it, and ignores what it throws or rejects with. */
export type EventSink = (event: RunEvent) => unknown;

export function notify(sink: EventSink, event: RunEvent): void {
  try {
    const pending = sink(event);
    if (pending) Promise.resolve(pending).catch(() => {});
  } catch {}
}
