import type { ThreadContext, TurnChannel } from "./context.ts";
import type { CommandCall } from "./controls.ts";
import type { ApprovalCall, Questionnaire } from "./decisions.ts";
import type { StopReason } from "./events.ts";
import type { JsonObject } from "./json.ts";

/** What every kind of turn is given. */
export interface TurnInput<Settings = unknown> extends TurnChannel {
  readonly turnId: string;
  readonly thread: ThreadContext<Settings>;
  /**
   * Aborts on an interrupt, at any moment. Stop the native turn and the commands that it started, then return or throw:
   * what was emitted is kept. Open cards are cancelled first. A driver that takes over 10 s loses its processes.
   */
  readonly signal: AbortSignal;
  /** Whether tokens or cost are limited. If so, report usage after every step, even where that takes a request. */
  readonly hasBudget: boolean;
  /** Call it on learning that a model call's cost will not be reported. A turn that has a cost budget then fails. */
  unpriced(): void;
}

export interface PromptInput<Settings = unknown> extends TurnInput<Settings> {
  /** Literal text: it must not run a slash command, inline a file or switch a mode. */
  readonly prompt: string;
  /** Markdown for this turn alone. The host adds the paths of attachments, and history for a replaced session. */
  readonly context?: string;
  readonly images: readonly Image[];
  /** Writes the images into the workspace and returns their paths. Absent unless the caller allows that fallback. */
  readonly imagesAsFiles?: () => Promise<readonly string[]>;
  /** A `turn` command to run in place of the prompt. Check again that it exists, else throw `command_unavailable`. */
  readonly command?: CommandCall;
  /** JSON Schema for the final message. Use the runtime's own support, or else tell the model of it (`compileOutputSchema`). */
  readonly outputSchema?: JsonObject;
  readonly steering: Steering;
  /** With the `driver` tool gate, await this before each tool. Only the first may have to wait. */
  beforeTool(): Promise<void>;
}

export interface Image {
  readonly mimeType: string;
  readonly base64: string;
}

/** The running turn's queue of steers. */
export interface Steering {
  /**
   * Call it once the native turn can take input. Steers then come to `deliver` one at a time, in order. `deliver` settles
   * once the steer's fate is certain; unless it called `consumed`, the steer is handed back and no more are delivered.
   */
  open(deliver: (steer: SteerInput) => Promise<void>): void;
  /** Delivers no more, and resolves when the one in flight has settled. Call it as the native turn ends. */
  close(): Promise<void>;
}

export interface SteerInput {
  readonly id: string;
  readonly text: string;
  /** Call it from the reader, at the place in the output where the runtime took the text in. Receipt is not enough. */
  consumed(): void;
}

/** How a turn ended. A turn that failed throws a `Failure`. Usage is reported by `usage_update` events. */
export interface TurnResult {
  readonly stopReason: Exclude<StopReason, "error" | "budget">;
  /** The final message, used only if no text was streamed. */
  readonly text?: string;
  /** The runtime's own answer to `outputSchema`, where that is apart from the text. */
  readonly output?: unknown;
  /** What `fork` needs to cut the native session after this turn. If it spanned several native turns, after the last. */
  readonly anchor?: string;
}

export type DecisionRequest =
  | { readonly kind: "approval"; readonly call: ApprovalCall }
  | { readonly kind: "question"; readonly card: Questionnaire };

/** The turn waits for a decision and holds nothing meanwhile, so it survives a restart. Needs the `resume` capability. */
export interface Suspension {
  readonly stopReason: "suspended";
  readonly request: DecisionRequest;
  /** Stored, and given to `resume` at most once. */
  readonly checkpoint: JsonObject;
}

export type PromptResult = TurnResult | Suspension;
