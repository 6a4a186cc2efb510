import { posix } from "node:path";
import { type AgentContext, removeAll, unlessMissing } from "agent-drover/driver";
import { gatherInstructions } from "../acp/index.ts";

/** What else in its home could loosen Grok's permissions, run a program unasked, or outrank the broker's key. */
const OVERRIDES = new Set([
  "agents",
  "auth.json",
  "hooks",
  "hooks-paths",
  "installed-plugins",
  "lsp.json",
  "managed_config.toml",
  "plugins",
  "requirements.toml",
  "trusted_folders.toml",
]);
const INSTRUCTION_FILES = ["AGENTS.md", "CLAUDE.md"];

export function grokHome({ home }: AgentContext): string {
  return posix.join(home, ".grok");
}

/**
 * Grok 1.0.41 takes permission rules only from files, which its shell can write, and reads them as a process or a
 * session starts. So they are put back just before each.
 */
export async function restoreSettings(agent: AgentContext): Promise<void> {
  const { files, networkOpen } = agent.workspace;
  const home = grokHome(agent);
  await files.write(posix.join(home, "config.toml"), config(networkOpen));
  const overrides = (await files.list(home)).map(({ name }) => name).filter((name) => OVERRIDES.has(name));
  await removeAll(agent.workspace, home, overrides);
}

/** A new session reads this file. The `rules` of `session/new` would be dropped at the first change of model. */
export async function writeRules(agent: AgentContext): Promise<void> {
  const rules = await gatherInstructions(agent, INSTRUCTION_FILES);
  const path = posix.join(grokHome(agent), "rules", "drover.md");
  const { files } = agent.workspace;
  await (rules ? files.write(path, rules) : files.remove(path).catch(unlessMissing));
}

/** An `ask` rule beats every `allow`, so Grok always asks, and the thread's mode says what reaches a person. */
function config(networkOpen: boolean): string {
  return `disable_web_search = ${!networkOpen}\n\n[permission]\nask = ["Bash(*)", "Edit", "MCPTool(*)"]\n`;
}
