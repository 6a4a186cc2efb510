import type { BrokerGrant, BrokerRoute, Dependency, SpawnOptions } from "agent-drover/driver";
import pins from "#pins" with { type: "json" };
import type { Launch } from "../acp/index.ts";
import { grokHome, restoreSettings } from "./home.ts";
import type { GrokAgent, GrokSettings } from "./settings.ts";

export const dependency: Dependency = {
  id: "grok",
  command: "grok",
  version: pins.grok,
  packageFor: ({ os, arch }) => ({ spec: `@xai-official/grok-${os}-${arch}@${pins.grok}`, executable: "bin/grok.br" }),
};

export const ARGS = ["agent", "--no-leader", "stdio"];

const API_URL = "https://api.x.ai/v1";
const SUBSCRIPTION_URL = "https://cli-chat-proxy.grok.com/v1";
const ROUTES: readonly BrokerRoute[] = [
  { method: "GET", path: "/models" },
  { method: "POST", path: "/responses" },
  { method: "POST", path: "/chat/completions" },
];
/** Grok's own 15 s would end many a turn with its tests still running. */
const FOREGROUND_SECONDS = 120;

/** Whatever would call the vendor for anything but the model and the sign-in. */
export const QUIET = {
  GROK_DISABLE_AUTOUPDATER: "1",
  ...off(
    "TELEMETRY_ENABLED",
    "TELEMETRY_TRACE_UPLOAD",
    "ERROR_REPORTING",
    "FEEDBACK_ENABLED",
    "CAMPAIGNS",
    "MANAGED_CONFIG",
    "MANAGED_MCPS_ENABLED",
    "OFFICIAL_MARKETPLACE_AUTO_REGISTER",
    "RELAY_SYNC_ENABLED",
    "SESSION_REGISTRY",
  ),
};

const HEADLESS = {
  // Model calls that only its terminal interface has a use for.
  ...off("PROMPT_SUGGESTIONS", "TURN_SUMMARY", "SESSION_RECAP", "TITLE_REFRESH"),
  // Their routes are not brokered.
  ...off("IMAGE_GEN", "IMAGE_EDIT", "VIDEO_GEN"),
  // These carry one thread's facts and grants into another.
  ...off("MEMORY", "SESSION_SEARCH", "REMEMBER_TOOL_APPROVALS"),
  // An interrupted prompt stays in the history, and the host says how long a person may take.
  ...off("CANCEL_REWIND", "ASK_USER_QUESTION_TIMEOUT_ENABLED"),
  NO_COLOR: "1",
};

export async function launch({ agent, launcher, broker }: Launch<GrokSettings>): Promise<SpawnOptions> {
  const signedIn = agent.credential?.kind === "sign_in";
  const [grant] = await Promise.all([
    broker({ upstream: agent.baseUrl ?? (signedIn ? SUBSCRIPTION_URL : API_URL), routes: ROUTES }),
    restoreSettings(agent),
  ]);
  const env = {
    ...QUIET,
    ...HEADLESS,
    ...chosen(agent),
    GROK_HOME: grokHome(agent),
    XAI_API_KEY: grant.placeholder,
    GROK_XAI_API_BASE_URL: grant.url,
    // Even with a key, Grok 1.0.41 sends each first prompt to the vendor's chat proxy for a title. This leads nowhere.
    GROK_CLI_CHAT_PROXY_BASE_URL: `${grant.url}/closed`,
    ...(signedIn && asSignedIn(grant, agent)),
  };
  return { command: launcher?.path ?? dependency.command, args: ARGS, env };
}

/**
 * Grok takes the placeholder for a sign-in that never expires, and so sends the headers that xAI wants with one. It
 * still needs the key's variable: with this alone, 1.0.41 opens no session.
 */
function asSignedIn({ url, placeholder }: BrokerGrant, { credential }: GrokAgent): Record<string, string> {
  const auth = {
    key: placeholder,
    auth_mode: "oidc",
    oidc_issuer: "https://auth.x.ai",
    user_id: credential?.claims?.userId ?? "",
    create_time: new Date().toISOString(),
    expires_at: "2999-01-01T00:00:00Z",
  };
  return { GROK_AUTH: JSON.stringify(auth), GROK_CLI_CHAT_PROXY_BASE_URL: url };
}

function chosen({ settings, projectConfig, workspace }: GrokAgent): Record<string, string> {
  const { foregroundSeconds = FOREGROUND_SECONDS, maxRetries, subagents } = settings;
  return {
    GROK_FOREGROUND_BLOCK_BUDGET_MS: String(Math.ceil(foregroundSeconds * 1000)),
    // With the gate on, a repository configures nothing, not even by AGENTS.md.
    GROK_FOLDER_TRUST: projectConfig === "all" ? "0" : "1",
    ...(maxRetries !== undefined && { GROK_MAX_RETRIES: String(maxRetries), ...off("TURN_TRANSIENT_RETRY") }),
    ...(subagents === false && off("SUBAGENTS")),
    ...(!workspace.networkOpen && off("BACKEND_SEARCH", "WEB_FETCH")),
  };
}

function off(...features: string[]): Record<string, string> {
  return Object.fromEntries(features.map((feature) => [`GROK_${feature}`, "0"]));
}
