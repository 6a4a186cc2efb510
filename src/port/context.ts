import { z } from "zod";
import type { ApprovalCall, ApprovalOutcome, DecisionOptions, Questionnaire, QuestionOutcome } from "./decisions.ts";
import type { DriverEvent } from "./events.ts";
import type { JsonObject } from "./json.ts";
import type { LauncherResolver } from "./launcher.ts";
import type { Logger } from "./log.ts";
import type { ProcessPool } from "./processes.ts";
import type { TurnResult } from "./prompt.ts";
import type { ToolMount } from "./tool-mount.ts";
import type { Workspace } from "./workspace.ts";

export const ProjectConfig = z
  .enum(["none", "instructions", "all"])
  .describe(
    "What a repository may configure: nothing, AGENTS.md and CLAUDE.md, or also hooks, settings and MCP servers.",
  );
export type ProjectConfig = z.infer<typeof ProjectConfig>;

/** An agent as its driver sees it. */
export interface AgentContext<Settings = unknown> {
  readonly id: string;
  /** What the driver's own `settings` schema gave. */
  readonly settings: Settings;
  readonly workspace: Workspace;
  /** The agent's lasting home directory in the workspace. It exists. */
  readonly home: string;
  readonly credential?: CredentialView;
  /** As the vendor's own SDK would take it, with no trailing slash. */
  readonly baseUrl?: string;
  /** Standing instructions. They may change between turns. */
  readonly instructions?: string;
  readonly projectConfig: ProjectConfig;
  readonly launchers: LauncherResolver;
  readonly processes: ProcessPool;
  readonly log: Logger;
}

export interface CredentialView {
  readonly kind: "api_key" | "sign_in";
  /** What the driver's `login.token` said may enter a workspace, such as an account id. */
  readonly claims?: JsonObject;
  /** Only for a runtime that calls its model from the host. A process in a workspace uses the broker. */
  reveal(): Promise<string>;
}

/** A thread as its driver sees it. Every choice is resolved: a driver applies all of them, each turn. */
export interface ThreadContext<Settings = unknown> {
  readonly id: string;
  readonly agent: AgentContext<Settings>;
  /**
   * What `saveState` last stored. It alone says which native session the thread has: when it is empty, start a new one,
   * even if a used session is still open. That is how a fresh session is asked for.
   */
  readonly state: JsonObject;
  /** Absent: the runtime's default, not whatever an earlier turn or another thread chose. */
  readonly model?: string;
  readonly effort?: string;
  readonly permissionMode?: string;
  readonly planMode: boolean;
  /** Absent when the agent has no host tools. */
  readonly tools?: ToolMount;
  /** Replaces the stored state. Await it as soon as a turn's native session id is known, so a crash can't lose it. */
  saveState(state: JsonObject): Promise<void>;
  /** Where output and requests go that belong to a turn which has ended, such as a background command's. */
  late(turnId: string): TurnChannel;
  /** Begins a turn that the agent started by itself. */
  beginTurn(): AgentTurn;
}

/** A turn's way out to the host. */
export interface TurnChannel {
  /** Never waits, so call it from the loop that reads the agent. Calls left open at the turn's end are closed for you. */
  emit(event: DriverEvent): void;
  /** Never rejects: any fault is a `cancelled` outcome. Emit the call's `tool_call_start` first. */
  approve(call: ApprovalCall, options?: DecisionOptions): Promise<ApprovalOutcome>;
  /** Never rejects: any fault is a `cancelled` outcome. */
  ask(card: Questionnaire, options?: DecisionOptions): Promise<QuestionOutcome>;
}

export interface AgentTurn extends TurnChannel {
  readonly turnId: string;
  /** Aborts on an interrupt. */
  readonly signal: AbortSignal;
  readonly hasBudget: boolean;
  unpriced(): void;
  /** Call exactly one of these two, once. */
  end(result: TurnResult): void;
  fail(error: unknown): void;
}
