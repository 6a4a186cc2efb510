import { posix } from "node:path";
import { type AgentContext, readFileIfPresent } from "agent-drover/driver";

const MAX_FILE_BYTES = 2 ** 20;

/**
 * The repository's instructions and then the agent's, for a CLI that reads none of a repository which it does not trust
 * in full. With `projectConfig: "all"` it reads the repository's by itself.
 */
export async function gatherInstructions(agent: AgentContext, fileNames: readonly string[]): Promise<string> {
  const { workspace, projectConfig, instructions, log } = agent;
  const read = (name: string): Promise<string | undefined> =>
    readFileIfPresent(workspace, posix.join(workspace.root, name), MAX_FILE_BYTES).then(
      (bytes) => bytes?.toString(),
      (error: unknown) => void log.warn({ name, error }, "The project's instructions could not be read"),
    );
  const texts = projectConfig === "instructions" ? await Promise.all(fileNames.map(read)) : [];
  // One file is often a link to another.
  return [...new Set([...texts, instructions])].filter(Boolean).join("\n\n");
}
