import type { LanguageModelV3 } from "@ai-sdk/provider";
import type { ApprovalPolicy, Budget, JsonObject, Tool, ToolMiddleware } from "agent-drover/driver";
import type { z } from "zod";
import type { Awaitable, Limits, Memory, Message, Ruling } from "../kernel/index.ts";
import type { EventSink } from "./events.ts";
import type { SessionMemory } from "./memory.ts";
import type { ModelSettings } from "./model/thinker.ts";
import type { Policy } from "./policy.ts";
import type { PromptBlock, Skill } from "./prompt.ts";
import type { RunInfo } from "./request.ts";
import type { Stages } from "./stages.ts";

/** A fixed list, or one made for each run. On a resume it is made again, and must still hold the pending calls' tools. */
export type Provided<Item> = readonly Item[] | ((run: RunInfo) => Awaitable<readonly Item[]>);

/** What one part of an application contributes. */
export interface Module {
  readonly blocks?: Provided<PromptBlock>;
  readonly skills?: Provided<Skill>;
  readonly tools?: Provided<Tool>;
}

export interface AgentOptions extends Module, ModelSettings {
  /** Any AI SDK provider's model. It is required unless the `think` stage is replaced. */
  readonly model?: LanguageModelV3;
  /** Names the agent in kernel events and to tools. Default: `agent`. */
  readonly id?: string;
  /** The start of the system message. */
  readonly instructions?: string;
  readonly modules?: readonly Module[];
  readonly middleware?: readonly ToolMiddleware[];
  readonly limits?: Partial<Limits>;
  /** Checked after each model response, before any of its calls is ruled on. */
  readonly budget?: Budget;

  /** Whether a call may run at all. Default: it reads, or the run was granted its permission. */
  readonly policy?: Policy;
  /** Asked about what the policy allowed: Drover's approval rules, or a function. `ask` suspends the run. */
  readonly approvals?: ApprovalPolicy | Policy;
  /** What the model is told of its limits. */
  readonly bounds?: string;
  /** Throw to reject a request before anything is loaded. The error is not passed on. */
  readonly inputGuard?: (run: RunInfo) => Awaitable<void>;
  /** Rules on each round's text before anyone hears it. With a guard, nothing streams. */
  readonly textGuard?: (text: string, run: RunInfo) => Awaitable<Ruling>;
  /** Default: `feedback`, which tells the model and goes on. */
  readonly onDenial?: "feedback" | "abort";
  /** For a tool that throws or times out. Default: `feedback`. */
  readonly onToolFailure?: "feedback" | "abort";

  /** The final answer must be JSON that fits, and becomes the result's `output`. */
  readonly outputSchema?: JsonObject | z.ZodType;
  /** A check beyond the schema. Throw to abort with `output_invalid`. */
  readonly validateOutput?: (answer: { readonly text: string; readonly output: unknown }) => Awaitable<void>;

  /** Used by runs that have a `sessionId`. */
  readonly memory?: SessionMemory;
  /** Fetches notes for the system message before each model call. */
  readonly recall?: Memory["recall"];
  /** Reshapes what the model sees. It gets a copy of the list, so the run's own messages stay whole. */
  readonly projector?: (messages: Message[], run: RunInfo) => Awaitable<Message[]>;
  readonly sink?: EventSink;
  /** Replaces stages. It is given the standard ones, to wrap. */
  readonly stages?: (standard: Stages) => Partial<Stages>;
}

export const DEFAULT_LIMITS: Limits = {
  maxRounds: 8,
  thinkRetries: 2,
  toolRetries: 0,
  // Each tool has a time-out of its own.
  toolTimeoutMs: Infinity,
  maxParallel: 8,
  atomicRounds: true,
};

/** The agent's own items, then those of its modules. */
export async function gather<Item>(
  options: AgentOptions,
  run: RunInfo,
  pick: (module: Module) => Provided<Item> | undefined,
): Promise<Item[]> {
  const sources = [options, ...(options.modules ?? [])].map(pick);
  const lists = await Promise.all(sources.map((source = []) => (typeof source === "function" ? source(run) : source)));
  return lists.flat();
}
