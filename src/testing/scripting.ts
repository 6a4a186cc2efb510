import type { PlanStep } from "../port/events.ts";
import type { JsonObject } from "../port/json.ts";
import type { IssuerScripting } from "./issuer/types.ts";
import type { ModelReply, ModelRequest, ModelRoutes, ModelScript, ModelToolCall } from "./model/types.ts";

/** How one agent is run against the scripted model. With it, the same scenarios and the same demo serve every agent. */
export interface AgentScripting {
  /** The agent's fields, beside `apiKey` and its workspace: `runtime`, `baseUrl`, and any settings of its own. */
  agent(modelUrl: string): JsonObject & { readonly runtime: string };
  /** What the agent asks of its endpoint besides the model, such as `GET /models`. */
  readonly routes?: ModelRoutes;
  /** Answers the calls that are no step of the conversation, such as titles. Return `undefined` for all others. */
  aside?(request: ModelRequest): ModelReply | undefined;
  /** If `request` asks for a compaction's summary, returns the reply that gives `summary`. */
  summarize?(request: ModelRequest, summary: string): ModelReply | undefined;
  readonly calls: ScriptedCalls;
  /** How the model gives its answer to an `outputSchema`. Default: as JSON text. */
  output?(value: JsonObject): ModelReply;
  /** The replies with which the model, in plan mode, puts a plan up for approval. */
  proposePlan?(plan: string): readonly (ModelReply | ModelScript)[];
  /** Plays the model, in all its roles, so that a goal is reached at once. */
  reachGoal?(request: ModelRequest): ModelReply;
  /** Two models other than the default. The name that the endpoint is sent must contain the id. */
  readonly models?: readonly [string, string];
  /** Two efforts that both models take, neither of them the default. */
  readonly efforts?: readonly [string, string];
  /** The permission mode in which nothing is asked. */
  readonly unaskedMode?: string;
  /** The file in a repository that instructs the agent. Default: `AGENTS.md`. */
  readonly instructionsFile?: string;
  /** Where a repository keeps skills, such as `.agents/skills`. */
  readonly skillsDirectory?: string;
  /** A shell command that deletes the agent's stored sessions. `$HOME` is the agent's. */
  readonly forgetCommand?: string;
  /** The vendor's sign-in service, for a driver that provides `login`. */
  readonly issuer?: IssuerScripting;
  /** Set if the runtime takes a long-lived token in place of signing in. */
  readonly takesToken?: true;
  /** What the agent can't do or report. The suite then checks that the figure is absent, or skips the scenario. */
  readonly lacks?: readonly Gap[];
}

/** How the model calls each tool. Paths are absolute. Leave out what the agent has no tool for. */
export interface ScriptedCalls {
  /** Runs in the foreground, and waits at least 30 s for the command. */
  exec?(command: string): ModelToolCall;
  /** Leaves the command running while the turn goes on. */
  background?(command: string): ModelToolCall;
  read?(path: string): ModelToolCall;
  /** Creates a file. `content` ends in a newline. */
  write?(path: string, content: string): ModelToolCall;
  /** `oldText` and `newText` are whole lines, without the last newline. */
  edit?(path: string, oldText: string, newText: string): ModelToolCall;
  /** `server` is the tool mount's name. */
  hostTool?(server: string, name: string, input: JsonObject): ModelToolCall;
  /** Asks the person to choose one option. */
  ask?(question: string, options: readonly string[]): ModelToolCall;
  plan?(steps: readonly PlanStep[]): ModelToolCall;
  /** Starts a sub-agent with this prompt; in the foreground, where the agent offers the choice. */
  subagent?(prompt: string): ModelToolCall;
}

export type Gap =
  | "exit_codes"
  | "diffs"
  | "reasoning"
  | "images"
  | "usage"
  /** It reports only the last model call of a turn. */
  | "summed_usage"
  /** It reports usage only as the turn ends, too late for a budget. */
  | "live_usage"
  | "cached_usage"
  | "cost"
  | "instructions"
  /** It reads a repository's instructions whatever `projectConfig` says, or never. */
  | "project_config"
  /** It gives up at the first fault of its endpoint. */
  | "retries"
  /** It does not say that its model ran into the output limit. */
  | "stop_reasons"
  /** It does not retry a broken stream, or gives no sign of where the retry begins. */
  | "retraction"
  /** It never asks before a command or an edit. */
  | "approvals"
  /** It can't pass on to its model why a call was rejected. */
  | "rejection_reason"
  /** It has no session to resume after a restart, so the host gives it the transcript. */
  | "sessions"
  /** Signing out forgets the tokens, and does not tell the vendor. */
  | "revocation"
  /** Capabilities that the driver provides and this agent does not offer. */
  | "fork"
  | "compaction"
  | "modes"
  | "planMode"
  | "commands"
  | "models"
  | "steering";

/** Answers a call that is no step of the conversation. */
export function answerAside(scripting: AgentScripting, request: ModelRequest, summary: string): ModelReply | undefined {
  return scripting.summarize?.(request, summary) ?? scripting.aside?.(request);
}
