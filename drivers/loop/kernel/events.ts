import type { ToolCall, ToolMessage } from "./messages.ts";
import type { Delta, Limits, PortName, Ruling, TokenUsage } from "./ports.ts";
import type { Snapshot, Wait } from "./snapshot.ts";

export const STATES = ["thinking", "acting", "waiting", "paused"] as const;

/** A mirror of the loop: nothing is fed back through it. The last event is `done`, `error`, `waiting` or `paused`. */
export type KernelEvent = CycleEvent & {
  readonly agentId: string;
  /** Only on an event read from a journal: the paths of what could not be written. */
  readonly dropped?: readonly string[];
};

export type CycleEvent =
  | { readonly type: "state"; readonly state: (typeof STATES)[number]; readonly round: number }
  | ({ readonly type: "delta" } & Delta)
  /** Thinking failed and starts again, so this round's deltas are void. */
  | { readonly type: "retry"; readonly attempt: number; readonly error: unknown }
  | { readonly type: "usage"; readonly usage: TokenUsage }
  | { readonly type: "text"; readonly text: string }
  | { readonly type: "tool_call"; readonly call: ToolCall }
  | RulingEvent
  | { readonly type: "tool_result"; readonly result: ToolMessage; readonly detail?: unknown }
  | { readonly type: "port_replaced"; readonly port: PortName }
  | { readonly type: "limits_changed"; readonly before: Partial<Limits>; readonly after: Partial<Limits> }
  | TerminalEvent;

/** The audit record of one ruling. An `ask` is closed by a second record, `by` the reply. */
export interface RulingEvent extends Ruling {
  readonly type: "ruling";
  readonly by: "sandbox" | "reply";
  /** Absent for a ruling on text. */
  readonly call?: ToolCall;
  /** What the sandbox threw. */
  readonly error?: unknown;
}

export type TerminalEvent =
  | { readonly type: "done"; readonly text: string }
  | { readonly type: "error"; readonly error: unknown }
  | { readonly type: "waiting"; readonly waits: readonly Wait[]; readonly snapshot: Snapshot }
  | { readonly type: "paused"; readonly snapshot: Snapshot };

/** A part of the cycle: it yields events and returns what it found. */
export type Steps<Result = void> = AsyncGenerator<CycleEvent, Result>;
