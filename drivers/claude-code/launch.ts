import type { AgentContext, BrokerGrant, BrokerSpec, JsonObject, SpawnOptions } from "agent-drover/driver";
import type { Project } from "./project.ts";
import type { Settings } from "./settings.ts";
import type { State } from "./state.ts";

/**
 * Named one by one, so that a new CLI brings no new powers. Left out: messaging other sessions, cron, workflows and
 * worktrees, which act outside a turn or unasked, and EnterPlanMode, since the mode is the caller's to choose.
 */
const TOOLS = [
  ...["Bash", "TaskStop", "Read", "Glob", "Grep", "Edit", "Write", "NotebookEdit"],
  ...["Agent", "Skill", "TodoWrite", "AskUserQuestion", "ExitPlanMode"],
];
const WEB_TOOLS = ["WebFetch", "WebSearch"];

export const STREAM_JSON = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"];

const FLAG_SETTINGS = {
  // Otherwise plan mode lets a classifier approve commands.
  useAutoModeDuringPlan: false,
  // Memory files are written unasked, and would carry one thread's words into another.
  autoMemoryEnabled: false,
  crossSessionInbound: "refuse",
  // The default deletes a session after 30 days.
  cleanupPeriodDays: 36_500,
  // It asks the vendor, past the broker. Where a fetch may go is for the workspace's network to say.
  skipWebFetchPreflight: true,
};

const ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  // TodoWrite sends the whole plan each time; its successors send edits.
  CLAUDE_CODE_ENABLE_TASKS: "false",
  // Tool search needs a beta feature that gateways often lack.
  ENABLE_TOOL_SEARCH: "false",
  // A host tool may wait for a person, and can only be called while its turn runs.
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: "0",
  CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS: "0",
};

export interface Launch {
  readonly agent: AgentContext<Settings>;
  readonly command: string;
  readonly grant: BrokerGrant;
  readonly project?: Project;
  /** The arguments that say which session to open, and how. */
  readonly args: readonly string[];
  /** It is only asked what it offers, so it runs none of the project's hooks and MCP servers. */
  readonly isProbe?: boolean;
}

export function spawnOptions({ agent, command, grant, project, args, isProbe }: Launch): SpawnOptions {
  const { workspace, projectConfig, settings } = agent;
  const endpoint = { ANTHROPIC_BASE_URL: grant.url, [keyVariable(agent)]: grant.placeholder };
  const flags = {
    "permission-prompt-tool": "stdio",
    "thinking-display": "summarized",
    tools: [...TOOLS, ...(workspace.networkOpen ? WEB_TOOLS : [])].join(),
    // Never `user`: that file is in the agent's home, where its shell can write.
    "setting-sources": projectConfig === "all" ? "project,local" : "",
    // The endpoint is here as well, because the `env` of any settings file would beat the real environment.
    settings: JSON.stringify({ ...FLAG_SETTINGS, env: endpoint, disableAllHooks: isProbe }),
    "managed-settings": JSON.stringify(managedSettings(settings, project)),
    // The one way to get CLAUDE.md, its imports and `.claude/rules` without the project's settings.
    "add-dir": projectConfig === "instructions" ? workspace.root : undefined,
    "fallback-model": settings.fallbackModel,
    "max-turns": settings.maxRounds,
  };
  return {
    command,
    args: [
      ...STREAM_JSON,
      "--include-partial-messages",
      ...(projectConfig === "all" && !isProbe ? [] : ["--strict-mcp-config"]),
      ...toArgs(flags),
      ...args,
    ],
    env: {
      ...ENV,
      ...endpoint,
      ...(projectConfig === "instructions" && { CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1" }),
      ...(settings.maxRetries !== undefined && { CLAUDE_CODE_MAX_RETRIES: String(settings.maxRetries) }),
    },
  };
}

/** Opens the session that `state` names. A new one, and a fork's copy, get `newId`. */
export function sessionArgs({ sessionId, forkOf, anchor }: State, newId: string): string[] {
  const resumed = sessionId ?? forkOf;
  return [
    ...(resumed ? [`--resume=${resumed}`, "--allow-account-switch"] : []),
    ...(sessionId ? [] : [`--session-id=${newId}`]),
    ...(!sessionId && forkOf ? ["--fork-session", ...toArgs({ "resume-session-at": anchor })] : []),
  ];
}

export function brokerRoutes({ baseUrl }: AgentContext): BrokerSpec {
  return {
    upstream: baseUrl ?? "https://api.anthropic.com",
    routes: [
      { method: "POST", path: "/v1/messages" },
      { method: "POST", path: "/v1/messages/count_tokens" },
    ],
  };
}

/** As `--name=value`, so that no value can be read as a flag. */
export function toArgs(flags: Readonly<Record<string, string | number | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`]));
}

/** The policy tier: with it, no file that the agent can write adds a rule that lets a call through. */
function managedSettings(settings: Settings, project: Project | undefined): JsonObject {
  return {
    allowManagedPermissionRulesOnly: true,
    permissions: {
      deny: [...(settings.deny ?? []), ...(project?.deny ?? [])],
      // Such a sub-agent makes a git worktree in the project, and 2.1.358 would not ask.
      ask: ["Agent(isolation:worktree)", ...(project?.ask ?? [])],
    },
  };
}

function keyVariable({ credential, settings }: AgentContext<Settings>): string {
  if (credential?.kind === "sign_in") return "CLAUDE_CODE_OAUTH_TOKEN";
  return settings.auth === "bearer" ? "ANTHROPIC_AUTH_TOKEN" : "ANTHROPIC_API_KEY";
}
