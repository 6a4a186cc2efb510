import { rootCertificates } from "node:tls";
import {
  type BrokerGrant,
  type BrokerSpec,
  type Dependency,
  type JsonObject,
  removeAll,
  unlessMissing,
} from "agent-drover/driver";
import pins from "#pins" with { type: "json" };
import type { CodexAgent } from "./settings.ts";

const TARGETS = {
  linux: { x64: "x86_64-unknown-linux-musl", arm64: "aarch64-unknown-linux-musl" },
  darwin: { x64: "x86_64-apple-darwin", arm64: "aarch64-apple-darwin" },
};

export const dependency: Dependency = {
  id: "codex",
  command: "codex",
  version: pins.codex,
  packageFor: ({ os, arch }) => ({
    spec: `@openai/codex@${pins.codex}-${os}-${arch}`,
    executable: `vendor/${TARGETS[os][arch]}/bin/codex`,
  }),
};

const API_URL = "https://api.openai.com/v1";
const CHATGPT_URL = "https://chatgpt.com/backend-api/codex";

export function brokerSpec({ baseUrl, credential }: CodexAgent): BrokerSpec {
  return {
    upstream: baseUrl ?? (credential?.kind === "sign_in" ? CHATGPT_URL : API_URL),
    routes: [{ method: "POST", path: "/responses" }],
  };
}

export interface Launch {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

/** Settings are flags, which outrank every file that the agent or the repository could write. */
export async function agentLaunch(agent: CodexAgent, grant: BrokerGrant): Promise<Launch> {
  const env = { DROVER_BROKER_KEY: grant.placeholder, ...(await certificateEnv(agent)) };
  const { config = {}, terminals = false } = agent.settings;
  return {
    env,
    args: appServerArgs(config, providerConfig(agent, grant), projectConfig(agent), {
      web_search: agent.workspace.networkOpen ? undefined : "disabled",
      shell_environment_policy: { exclude: Object.keys(env) },
      thread_unload_delay_secs: 0,
      tools: { update_plan: { enabled: true } },
      features: { default_mode_request_user_input: true, unified_exec_tty: terminals },
    }),
  };
}

/** Later layers win. */
export function appServerArgs(...layers: readonly JsonObject[]): string[] {
  return ["app-server", ...[...layers, HEADLESS].flatMap((layer) => configFlags(layer))];
}

/** Nothing that calls home, needs a desktop, or installs or runs programs unasked. */
const HEADLESS = {
  check_for_update_on_startup: false,
  suppress_unstable_features_warning: true,
  analytics: { enabled: false },
  feedback: { enabled: false },
  otel: { exporter: "none", metrics_exporter: "none", trace_exporter: "none" },
  features: {
    apps: false,
    browser_use: false,
    computer_use: false,
    plugins: false,
    skill_mcp_dependency_install: false,
    unbounded_connection_retries: false,
  },
};

/**
 * Codex 0.177 reads all CA files anew for each turn, which takes 10 ms. Only a project's own MCP servers may need them:
 * the broker and the tool mount are plain HTTP. An empty file won't do, because the MCP client then fails to start.
 */
async function certificateEnv({ projectConfig, workspace }: CodexAgent): Promise<Record<string, string>> {
  if (projectConfig === "all" && workspace.networkOpen) return {};
  const oneCertificate = await workspace.publish("codex-ca.pem", `${rootCertificates[0]}\n`);
  return { SSL_CERT_FILE: oneCertificate, SSL_CERT_DIR: "/nonexistent" };
}

function providerConfig({ credential }: CodexAgent, grant: BrokerGrant): JsonObject {
  const drover = {
    name: "Drover",
    base_url: grant.url,
    env_key: "DROVER_BROKER_KEY",
    wire_api: "responses",
    http_headers: { "ChatGPT-Account-ID": credential?.claims?.accountId },
  };
  return { model_provider: "drover", model_providers: { drover } };
}

/** Codex 0.177 reads AGENTS.md, and no settings, from a project that is marked neither trusted nor untrusted. */
function projectConfig({ projectConfig, workspace }: CodexAgent): JsonObject {
  const trust = (level: string): JsonObject => ({ projects: { [workspace.root]: { trust_level: level } } });
  switch (projectConfig) {
    case "none":
      return { ...trust("untrusted"), features: { hooks: false }, skills: { include_instructions: false } };
    case "instructions":
      return { features: { hooks: false } };
    case "all":
      return trust("trusted");
  }
}

function configFlags(value: unknown, path: readonly string[] = []): string[] {
  if (value === undefined || value === null) return [];
  // A flag's path is split at every dot, so a table with other keys than plain words has to go whole.
  if (isTable(value) && Object.keys(value).every((key) => path.length === 0 || /^[\w-]+$/.test(key))) {
    return Object.entries(value).flatMap(([key, inner]) => configFlags(inner, [...path, key]));
  }
  return ["-c", `${path.join(".")}=${toml(value)}`];
}

function toml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(toml).join(",")}]`;
  if (!isTable(value)) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${toml(key)}=${toml(inner)}`);
  return `{${pairs.join(",")}}`;
}

function isTable(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const USER_SETTINGS = [
  "config.toml",
  "rules",
  "hooks.json",
  "agents",
  "auth.json",
  ".env",
  "AGENTS.md",
  "AGENTS.override.md",
];

/**
 * The agent's shell can write to Codex's home, where a rule would let commands run unasked and a line would trust the
 * project. Codex reads those files when it starts and when it opens a thread, so they are removed before both.
 */
export async function removeUserSettings({ workspace, home }: CodexAgent): Promise<void> {
  const entries = await workspace.files.list(`${home}/.codex`).catch(unlessMissing);
  const planted = USER_SETTINGS.filter((name) => entries?.some((entry) => entry.name === name));
  await removeAll(workspace, `${home}/.codex`, planted);
}
