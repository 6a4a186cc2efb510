import { posix } from "node:path";
import {
  type AgentContext,
  type BrokerGrant,
  type Dependency,
  DroverError,
  type JsonObject,
  removeAll,
  type SpawnOptions,
  type ThreadContext,
} from "agent-drover/driver";
import pins from "#pins" with { type: "json" };
import { MODEL_ROUTES } from "../../custom/launch.ts";
import type { Launch } from "../../extension.ts";
import { IMPORT_GUARD } from "./guard.ts";
import { PLUGIN } from "./plugin.ts";
import { type OpenCodeSettings, type Provider, providerOf } from "./settings.ts";

type Agent = AgentContext<OpenCodeSettings>;

export const dependency: Dependency = {
  id: "opencode",
  command: "opencode",
  version: pins.opencode,
  packageFor: ({ os, arch }) => ({ spec: `opencode-${os}-${arch}@${pins.opencode}`, executable: "bin/opencode" }),
};

/** `version` is what OpenCode's client wants behind the base URL of the vendor's own SDK. */
const ENDPOINTS: Record<Provider, { readonly baseUrl?: string; readonly version?: string }> = {
  "openai-compatible": {},
  openai: { baseUrl: "https://api.openai.com/v1" },
  anthropic: { baseUrl: "https://api.anthropic.com", version: "/v1" },
  google: { baseUrl: "https://generativelanguage.googleapis.com", version: "/v1beta" },
  openrouter: { baseUrl: "https://openrouter.ai/api/v1" },
};

const READS = { read: "allow", grep: "allow", glob: "allow", list: "allow" };
const SWITCHED_OFF = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];
const PROJECT_SWITCHES = ["PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS"];

export async function launchOpenCode({
  agent,
  thread,
  launcher,
  broker,
}: Launch<OpenCodeSettings>): Promise<SpawnOptions> {
  const { workspace, projectConfig } = agent;
  const upstream = agent.baseUrl ?? ENDPOINTS[providerOf(agent)].baseUrl;
  if (!upstream) throw new DroverError("invalid_config", "An openai-compatible provider needs a baseUrl.");
  const [grant, ignoreFile, instructions, noCatalog] = await Promise.all([
    broker({ upstream, routes: MODEL_ROUTES }),
    // Its folder becomes OpenCode's global configuration, which the agent's shell then cannot write.
    workspace.publish("opencode/.gitignore", "", {
      "opencode/plugin/drover.js": PLUGIN,
      ...(projectConfig !== "all" && { "opencode/plugin/guard.js": IMPORT_GUARD }),
    }),
    workspace.publish("instructions.md", agent.instructions ?? ""),
    workspace.publish("models.json", "{}"),
    removeAll(workspace, agent.home, [".opencode"]),
  ]);
  const projectFiles = projectConfig === "instructions" ? ["AGENTS.md", "CLAUDE.md"] : [];
  const config = {
    ...configOf(agent, thread),
    ...providerConfig(agent, thread, grant),
    instructions: [instructions, ...projectFiles.map((name) => posix.join(workspace.root, name))],
  };
  const disabled = [...SWITCHED_OFF, ...(projectConfig === "all" ? [] : PROJECT_SWITCHES)];
  return {
    command: launcher?.path ?? dependency.command,
    args: ["acp"],
    env: {
      ...Object.fromEntries(disabled.map((name) => [`OPENCODE_DISABLE_${name}`, "1"])),
      // Loading its catalog of all providers doubles OpenCode's start and its memory, and this endpoint is not in it.
      ...(providerOf(agent) === "openai-compatible" && { OPENCODE_MODELS_PATH: noCatalog }),
      XDG_CONFIG_HOME: posix.dirname(posix.dirname(ignoreFile)),
      // OpenCode 1.19 replaces `{env:…}` and `{file:…}` anywhere in this text.
      OPENCODE_CONFIG_CONTENT: JSON.stringify(config).replace(/\{(?=env:|file:)/g, "\\u007b"),
    },
  };
}

/** OpenCode knows the other providers' models, but those of a compatible endpoint must be declared at its start. */
export function declaredModels(agent: Agent, thread?: ThreadContext): string[] {
  if (providerOf(agent) !== "openai-compatible") return [];
  return [...new Set([...(agent.settings.models ?? []), ...(thread?.model ? [thread.model] : [])])];
}

function configOf({ workspace, projectConfig }: Agent, thread?: ThreadContext): JsonObject {
  const web = workspace.networkOpen ? "ask" : "deny";
  // OpenCode 1.19 drops a sub-agent's permission requests and then waits for ever, so sub-agents only read.
  const subagent = { permission: { "*": "deny", ...READS } };
  const permission = {
    "*": "ask",
    ...READS,
    ...(thread?.tools && { [`${thread.tools.name}_*`]: "allow" }),
    todowrite: "allow",
    skill: "allow",
    external_directory: "allow",
    task: { "*": "deny", general: "allow", explore: "allow" },
    question: "deny",
    webfetch: web,
    websearch: web,
  };
  return {
    permission,
    agent: { plan: { permission: { edit: "deny" } }, general: subagent, explore: subagent, title: { disable: true } },
    share: "disabled",
    snapshot: false,
    // Formatters and language servers run the repository's own programs, unasked.
    ...(projectConfig !== "all" && { formatter: false, lsp: false }),
    experimental: { continue_loop_on_deny: true, mcp_timeout: thread?.tools?.timeoutMs },
  };
}

function providerConfig(agent: Agent, thread: ThreadContext | undefined, grant: BrokerGrant): JsonObject {
  const provider = providerOf(agent);
  const { version = "" } = ENDPOINTS[provider];
  const options = { baseURL: grant.url + (agent.baseUrl?.endsWith(version) ? "" : version), apiKey: grant.placeholder };
  if (provider !== "openai-compatible") return { enabled_providers: [provider], provider: { [provider]: { options } } };

  const ids = declaredModels(agent, thread);
  if (ids.length === 0) {
    throw new DroverError(
      "invalid_config",
      "OpenCode needs a model, or a list of models, for an openai-compatible endpoint.",
    );
  }
  const context = agent.settings.contextTokens ?? 128_000;
  const efforts = ["low", "medium", "high"].map((effort) => [effort, { reasoningEffort: effort }]);
  const model = {
    limit: { context, output: Math.min(32_000, Math.floor(context / 4)) },
    modalities: { input: ["text", "image"], output: ["text"] },
    variants: { default: {}, ...Object.fromEntries(efforts) },
  };
  const models = Object.fromEntries(ids.map((id) => [id, model]));
  return {
    model: `${provider}/${ids[0]}`,
    enabled_providers: [provider],
    provider: { [provider]: { npm: "@ai-sdk/openai-compatible", options, models } },
  };
}
