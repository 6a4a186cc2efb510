import type { Driver } from "agent-drover/driver";
import { AcpCore } from "../../core.ts";
import { acpDriver } from "../../driver.ts";
import { geminiHooks } from "./hooks.ts";
import { dependency, launchGemini } from "./launch.ts";
import { menu, ruleByMode } from "./modes.ts";
import { GeminiSettings } from "./settings.ts";
import { viewGeminiTool } from "./tools.ts";

/** The others change files, or install extensions, with no approval. */
const COMMANDS = ["about", "help", "memory", "memory show", "memory list"];

/** A process for each thread: Gemini CLI 0.72 cannot close a session. */
const core = new AcpCore<GeminiSettings>({
  runtime: "gemini",
  dependency: () => dependency,
  launch: launchGemini,
  fingerprint: (agent, thread) => [agent.instructions, thread?.tools?.timeoutMs],
  deliversInstructions: true,
  mountsTools: true,
  choose: (choices, { planMode }) => ({ ...choices, mode: planMode ? "plan" : "default" }),
  commands: (advertised) => advertised.filter(({ name }) => COMMANDS.includes(name)),
  attach: geminiHooks,
  viewTool: viewGeminiTool,
  rule: ruleByMode,
});

export const gemini: Driver<GeminiSettings> = {
  ...acpDriver(core),
  title: "Gemini CLI",
  caps: { dependency, needsCredential: true, reportsNoCost: true, toolGate: "broker" },
  settings: GeminiSettings,
  modes: { menu },
  planMode: { offered: async () => true },
  fork: undefined,
  compaction: undefined,
};
