import {
  type AgentContext,
  JsonObject,
  type Lease,
  type ProcessSpec,
  parseJson,
  readFileIfPresent,
} from "agent-drover/driver";

/** The CLI's notes to itself, in its home. */
export const CONFIG_FILE = ".claude.json";

/**
 * Leases a process of the agent's. Claude Code 2.1.358 refuses every start while its config file is damaged, as by a full
 * disk or by a command. An agent needs nothing that the file holds, so it is emptied.
 */
export async function leaseCli<Client>(
  agent: AgentContext,
  spec: ProcessSpec<Client>,
  signal: AbortSignal,
): Promise<Lease<Client>> {
  try {
    return await agent.processes.lease(spec, signal);
  } catch (error) {
    if (signal.aborted || !(await mendConfig(agent).catch(() => false))) throw error;
    return agent.processes.lease(spec, signal);
  }
}

/** Resolves with whether it was damaged. */
async function mendConfig({ workspace, home }: AgentContext): Promise<boolean> {
  const path = `${home}/${CONFIG_FILE}`;
  const content = await readFileIfPresent(workspace, path);
  if (!content || parseJson(content, JsonObject)) return false;
  await workspace.files.write(path, "{}", { mode: 0o600 });
  return true;
}
