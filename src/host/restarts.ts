import { hasCode } from "../port/errors.ts";
import type { Supervisor } from "../process/supervisor.ts";
import type { Store } from "../store/store.ts";
import type { AgentRow } from "../store/tables.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import { openWorkspace } from "./contexts.ts";
import { removeLoginFiles } from "./login-files.ts";
import { atHolder } from "./replicas/at-holder.ts";
import type { Replicas } from "./replicas/replicas.ts";

export interface RestartServices {
  readonly store: Store;
  readonly supervisor: Supervisor;
  readonly containers: WorkspaceManager;
  readonly replicas?: Replicas;
}

/** Ends an agent's processes and deletes files from its home, so that nothing of an old credential is left with it. */
export class Restarts {
  readonly #services: RestartServices;

  constructor(services: RestartServices) {
    this.#services = services;
  }

  /** For an agent whose workspace is this replica's. */
  async here(agent: AgentRow, homeFiles: readonly string[]): Promise<void> {
    const { store, supervisor, containers } = this.#services;
    await supervisor.close(({ agentId }) => agentId === agent.id);
    if (homeFiles.length === 0) return;
    const row = await store.workspaces.get(agent.workspaceId);
    if (row.removedAt) return;
    const workspace = await openWorkspace(containers, row);
    await removeLoginFiles({ workspace, home: await workspace.home(agent.id) }, homeFiles);
  }

  async wherever(agent: AgentRow, homeFiles: readonly string[]): Promise<void> {
    const { store, replicas } = this.#services;
    // One key may serve many thousands of agents, and few of them have a replica that runs their processes.
    if (homeFiles.length === 0 && store.shared && !(await store.shared.leases.holderOf(agent.workspaceId))) return;
    try {
      await atHolder(replicas, await store.workspaces.get(agent.workspaceId), {
        name: "restartAgent",
        input: { id: agent.id, homeFiles },
        here: () => this.here(agent, homeFiles),
      });
    } catch (error) {
      // No process runs in a workspace that no replica has.
      if (homeFiles.length > 0 || !hasCode(error, "workspace_unavailable")) throw error;
    }
  }
}
