import { posix } from "node:path";
import { type AgentContext, hasCode, readLimited } from "agent-drover/driver";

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
const MAX_INSTRUCTION_BYTES = 2 ** 20;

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
  const overrides = (await files.list(home)).filter(({ name }) => OVERRIDES.has(name));
  await Promise.all(overrides.map(({ name }) => files.remove(posix.join(home, name)).catch(ignoreMissing)));
}

/** A new session reads this file. The `rules` of `session/new` would be dropped at the first change of model. */
export async function writeRules(agent: AgentContext): Promise<void> {
  const project = agent.projectConfig === "instructions" ? INSTRUCTION_FILES : [];
  const texts = await Promise.all(project.map((name) => readProjectFile(agent, name)));
  // One of the two is often a link to the other.
  const rules = [...new Set([...texts, agent.instructions])].filter(Boolean).join("\n\n");
  const path = posix.join(grokHome(agent), "rules", "drover.md");
  const { files } = agent.workspace;
  await (rules ? files.write(path, rules) : files.remove(path).catch(ignoreMissing));
}

/** An `ask` rule beats every `allow`, so Grok always asks, and the thread's mode says what reaches a person. */
function config(networkOpen: boolean): string {
  return `disable_web_search = ${!networkOpen}\n\n[permission]\nask = ["Bash(*)", "Edit", "MCPTool(*)"]\n`;
}

async function readProjectFile({ workspace, log }: AgentContext, name: string): Promise<string | undefined> {
  try {
    const stream = await workspace.files.read(posix.join(workspace.root, name));
    return (await readLimited(stream, MAX_INSTRUCTION_BYTES)).toString();
  } catch (error) {
    if (!hasCode(error, "not_found")) log.warn({ name, error }, "The project's instructions could not be read");
    return undefined;
  }
}

function ignoreMissing(error: unknown): void {
  if (!hasCode(error, "not_found")) throw error;
}
