import {
  type AgentContext,
  Failure,
  listOf,
  messageOf,
  parseJson,
  readFileIfPresent,
  type Workspace,
} from "agent-drover/driver";
import { z } from "zod";

const MAX_FILE_BYTES = 256 * 1024;

/** One malformed entry must not cost the rules beside it. */
const RuleList = listOf(z.string()).catch([]);
const ProjectSettings = z.object({ permissions: z.object({ deny: RuleList, ask: RuleList }) });
type Rules = z.infer<typeof ProjectSettings>["permissions"];

/** What the repository may configure, and the CLI would not take from it under our flags. */
export interface Project extends Rules {
  readonly instructions?: string;
}

export async function readProject({ workspace, projectConfig }: AgentContext): Promise<Project> {
  if (projectConfig === "all") return readRules(workspace);
  return { deny: [], ask: [], instructions: projectConfig === "none" ? undefined : await readAgentsFile(workspace) };
}

/** Claude Code 2.1.358 reads AGENTS.md where there is no CLAUDE.md, but only along with the project's settings. */
async function readAgentsFile(workspace: Workspace): Promise<string | undefined> {
  const names = (await workspace.files.list(workspace.root)).map(({ name }) => name);
  const content = names.includes("AGENTS.md") && !names.includes("CLAUDE.md") && (await read(workspace, "AGENTS.md"));
  return content ? `Project instructions, from AGENTS.md:\n\n${content}` : undefined;
}

/** Shutting out the repository's `allow` rules shuts out those that restrict as well, so we pass these on. */
async function readRules(workspace: Workspace): Promise<Rules> {
  const files = [".claude/settings.json", ".claude/settings.local.json"];
  const rules = await Promise.all(
    files.map(async (file) => parseJson(await read(workspace, file), ProjectSettings)?.permissions),
  );
  return { deny: rules.flatMap((it) => it?.deny ?? []), ask: rules.flatMap((it) => it?.ask ?? []) };
}

async function read(workspace: Workspace, file: string): Promise<string | undefined> {
  try {
    return (await readFileIfPresent(workspace, `${workspace.root}/${file}`, MAX_FILE_BYTES))?.toString();
  } catch (error) {
    const message = `The project's ${file} cannot be read. ${messageOf(error)} Mend it, or set projectConfig to "none".`;
    throw new Failure("runtime_error", message, { cause: error });
  }
}
