import { posix } from "node:path";
import {
  type AgentContext,
  type Dependency,
  type JsonObject,
  removeAll,
  type SpawnOptions,
  type ThreadContext,
} from "agent-drover/driver";
import pins from "#pins" with { type: "json" };
import type { Launch } from "../../extension.ts";
import { gatherInstructions } from "../../project-instructions.ts";
import type { GeminiSettings } from "./settings.ts";

export const dependency: Dependency = {
  id: "gemini",
  command: "gemini",
  version: pins.gemini,
  packageFor: () => ({ spec: `@google/gemini-cli@${pins.gemini}`, executable: "bundle/gemini.js" }),
};

const INSTRUCTION_FILES = ["AGENTS.md", "GEMINI.md"];
/** Where a trusted repository keeps settings, hooks, MCP servers, agents and skills. */
const CONFIG_FOLDERS = [".gemini", ".agents"];

export async function launchGemini({
  agent,
  thread,
  launcher,
  broker,
  notice,
}: Launch<GeminiSettings>): Promise<SpawnOptions> {
  const { workspace } = agent;
  const home = posix.join(agent.home, ".gemini");
  const [grant, trusted] = await Promise.all([
    broker({
      upstream: agent.baseUrl ?? "https://generativelanguage.googleapis.com",
      routes: [{ method: "POST", path: "/v1beta/models/*" }],
    }),
    isTrusted(agent, thread),
    workspace.files.write(posix.join(home, "settings.json"), JSON.stringify(settingsOf(agent, thread))),
    gatherInstructions(agent, INSTRUCTION_FILES).then((text) =>
      workspace.files.write(posix.join(home, memoryFile(agent)), text),
    ),
    removeAll(workspace, home, ["policies", "extensions", "agents", ".env"]),
    removeAll(workspace, agent.home, [".env"]),
  ]);
  if (thread?.tools && !trusted) {
    const message = `Gemini CLI can only use the host's tools if it also obeys the repository's ${CONFIG_FOLDERS.join(" and ")}. Set projectConfig to "all" to allow that.`;
    notice({ code: "tools_unavailable", message });
  }
  return {
    command: launcher?.path ?? dependency.command,
    args: ["--acp", "--approval-mode", "default"],
    env: {
      GEMINI_API_KEY: grant.placeholder,
      GOOGLE_GEMINI_BASE_URL: grant.url,
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_CLI_TRUST_WORKSPACE: String(trusted),
      ...(thread?.tools && { DROVER_TOOLS_URL: thread.tools.url }),
    },
  };
}

/** Gemini CLI 0.72 has one switch for MCP servers and for a repository's configuration. */
async function isTrusted({ workspace, projectConfig }: AgentContext, thread?: ThreadContext): Promise<boolean> {
  if (projectConfig === "all") return true;
  if (!thread?.tools) return false;
  const entries = await workspace.files.list(workspace.root);
  return !entries.some(({ name }) => CONFIG_FOLDERS.includes(name.toLowerCase()));
}

/** All the agent's threads share this file, so the mount's address comes from each process's environment. */
function settingsOf(agent: AgentContext<GeminiSettings>, thread?: ThreadContext): JsonObject {
  const { workspace, projectConfig } = agent;
  const tools = thread?.tools;
  return {
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: true } },
    general: {
      // Its own ten attempts take four minutes.
      maxAttempts: agent.settings.maxAttempts ?? 4,
      enableAutoUpdate: false,
      enableAutoUpdateNotification: false,
      sessionRetention: { enabled: false },
    },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    advanced: { ignoreLocalEnv: projectConfig !== "all" },
    context: { fileName: [memoryFile(agent), ...(projectConfig === "all" ? INSTRUCTION_FILES : [])] },
    tools: {
      exclude: workspace.networkOpen ? [] : ["google_web_search", "web_fetch"],
      shell: { enableInteractiveShell: false },
    },
    // Over ACP nobody can be asked about a sub-agent's calls, and this one edits files and runs commands.
    agents: { overrides: { generalist: { enabled: false } } },
    // A server that the client names gets a fixed time-out, too short for a call that waits for a person.
    mcpServers: tools ? { [tools.name]: { httpUrl: "$DROVER_TOOLS_URL", timeout: tools.timeoutMs } } : {},
  };
}

/** No repository has a file of this name. */
function memoryFile({ id }: AgentContext): string {
  return `${id}.md`;
}
