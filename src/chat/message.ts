import type { CommandCall } from "../port/controls.ts";
import type { ErrorInfo } from "../port/errors.ts";
import type { EventOf, Notice, PlanStep, StopReason, ToolCallStatus, TurnEnding, TurnKind } from "../port/events.ts";
import type { ContextSize, Usage } from "../port/usage.ts";
import type { WordsPart } from "../turn/transcript.ts";

export type ApprovalCard = EventOf<"tool_approval_request">;
export type QuestionCard = EventOf<"user_input_request">;
export type Card = ApprovalCard | QuestionCard;

/** A tool call with all that is known of it so far. */
export interface ToolPart {
  readonly type: "tool";
  readonly toolCallId: string;
  readonly toolName: string;
  readonly input: unknown;
  /** Set on a sub-agent's call. */
  readonly parentToolCallId?: string;
  readonly status: "running" | ToolCallStatus;
  /** What it has printed, or what its sub-agent has said. */
  readonly progress: string;
  readonly result?: unknown;
  readonly error?: string;
  /** The latest approval for it. */
  readonly approval?: ApprovalCard;
}

export type ChatPart =
  | WordsPart
  | ToolPart
  | { readonly type: "question"; readonly card: QuestionCard }
  | { readonly type: "steer"; readonly text: string; readonly actor?: string; readonly returnedBecause?: string }
  | ({ readonly type: "notice" } & Notice);

/** One turn, as a chat shows it. */
export interface ChatMessage {
  readonly turnId: string;
  readonly kind: TurnKind;
  readonly prompt?: string;
  readonly command?: CommandCall;
  readonly actor?: string;
  readonly status: "running" | TurnEnding;
  /** In the order in which they began. */
  readonly parts: readonly ChatPart[];
  /** The cards that wait for a person. */
  readonly pending: readonly Card[];
  readonly plan?: readonly PlanStep[];
  /** A passing state, such as `retrying`. */
  readonly activity?: string;
  readonly usage?: Usage;
  readonly context?: ContextSize;
  readonly stopReason?: StopReason;
  readonly error?: ErrorInfo;
  readonly output?: unknown;
  readonly startedAt: string;
  readonly endedAt?: string;
}
