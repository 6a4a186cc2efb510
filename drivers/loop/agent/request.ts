import { JsonObject, type ToolPermission, type TurnChannel, Usage } from "agent-drover/driver";
import { z } from "zod";
import type { Awaitable, KernelEvent, Message, Reply, Snapshot, ToolCall, UserMessage } from "../kernel/index.ts";
import { RunAborted } from "./result.ts";

/** What guards, policies and providers know of a run. It is JSON, and travels in the checkpoint. */
export interface RunInfo {
  readonly runId: string;
  readonly input: string;
  readonly sessionId?: string;
  readonly userId?: string;
  /** What the default policy allows in this run besides reading. */
  readonly grants?: readonly ToolPermission[];
  /** For your own policy. Tools do not see it. */
  readonly policyContext?: JsonObject;
  /** Tools see it as `identity.metadata`. */
  readonly metadata?: JsonObject;
}

/** What belongs to one call of the agent, and so is given again on a resume. */
export interface RunControls {
  readonly signal?: AbortSignal;
  /** Sees every kernel event, raw content included. A throw aborts the run. */
  readonly observe?: (event: KernelEvent) => void;
  /** Gets the live conversation before each model call, and may add to it or rewrite it. */
  readonly beforeRound?: (messages: Message[]) => Awaitable<void>;
  /** Answers a tool's `ask` in place. Absent: the run suspends, and the reply becomes the tool's result. */
  readonly ask?: TurnChannel["ask"];
  /** Takes what tools report as `progress`. */
  readonly progress?: (call: ToolCall, text: string) => void;
}

export interface RunRequest extends Omit<RunInfo, "runId">, RunControls {
  /** Default: a new UUID. */
  readonly runId?: string;
  readonly images?: UserMessage["images"];
  /** Earlier messages, such as those of a run that met the round limit. With them, `input` may be empty. */
  readonly history?: readonly Message[];
  /** A note that the model sees in every round of this run. */
  readonly reflection?: string;
}

export interface ResumeRequest extends RunControls {
  readonly checkpoint: Checkpoint;
  /** One for each of the result's `waits`, in their order. */
  readonly replies: readonly Reply[];
}

/** What a run has done so far. */
export interface Tally {
  readonly startedAt: number;
  usage: Usage;
  modelCalls: number;
  toolCalls: number;
  usedTools: string[];
}

/** A suspended run, as JSON. It holds raw content, so keep it from logs and clients, and resume it only once. */
export interface Checkpoint {
  readonly version: 1;
  readonly run: RunInfo;
  readonly tally: Tally;
  readonly snapshot: Snapshot;
}

/** The kernel checks the snapshot. */
const CheckpointShape = z.object({
  version: z.literal(1),
  run: z.object({
    runId: z.string(),
    input: z.string(),
    grants: z.array(z.string()).optional(),
    metadata: JsonObject.optional(),
  }),
  tally: z.object({
    startedAt: z.number(),
    usage: Usage,
    modelCalls: z.int(),
    toolCalls: z.int(),
    usedTools: z.array(z.string()),
  }),
});

export function findCheckpointFault(checkpoint: unknown): RunAborted | undefined {
  const { error } = CheckpointShape.safeParse(checkpoint);
  return error && new RunAborted("invalid_checkpoint", `The checkpoint is damaged: ${z.prettifyError(error)}`);
}
