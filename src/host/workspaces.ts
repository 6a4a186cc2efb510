import { isDeepStrictEqual } from "node:util";
import { messageOf } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Supervisor } from "../process/supervisor.ts";
import { applyPatch, type Page } from "../resources/common.ts";
import type { NewWorkspace, WorkspacePatch, WorkspaceQuery, WorkspaceRecord } from "../resources/workspace.ts";
import type { Store } from "../store/store.ts";
import type { NewRow } from "../store/table.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import type { RunningWorkspace, WorkspaceManager } from "../workspace/manager.ts";
import type { Gates } from "./gates.ts";
import { newId } from "./ids.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";
import type { Runner } from "./runner.ts";
import { ProjectAccess } from "./workspace-files.ts";

export interface WorkspaceServices {
  readonly store: Store;
  readonly containers: WorkspaceManager;
  readonly supervisor: Supervisor;
  readonly runner: Runner;
  readonly gates: Gates;
  readonly log: Logger;
  readonly volume: string;
}

export class Workspaces {
  readonly project = new ProjectAccess((id) => this.#wake(id));
  readonly #services: WorkspaceServices;

  constructor(services: WorkspaceServices) {
    this.#services = services;
  }

  /** Checks a new workspace and returns its row, unsaved. Its container starts on first use. */
  async draft(input: NewWorkspace): Promise<NewRow<WorkspaceRow>> {
    const [labels, spec] = splitLabels(input);
    const { containers, volume } = this.#services;
    const resolved = await containers.resolve(spec);
    return {
      id: newId("wsp"),
      ...labels,
      spec: resolved,
      volume: resolved.backend === "kubernetes" ? undefined : volume,
    };
  }

  async create(input: NewWorkspace): Promise<WorkspaceRecord> {
    return this.#present(await this.#services.store.workspaces.insert(await this.draft(input)));
  }

  /** A removed workspace is not found. */
  async row(id: string): Promise<WorkspaceRow> {
    const { workspaces } = this.#services.store;
    return (await workspaces.first({ id, removedAt: null })) ?? workspaces.missing(id);
  }

  async get(id: string): Promise<WorkspaceRecord> {
    return this.#present(await this.row(id));
  }

  list(query: WorkspaceQuery): Promise<Page<WorkspaceRecord>> {
    return this.#services.store.workspaces.page({ ...query, removedAt: null }, (row) => this.#present(row));
  }

  async update(patch: WorkspacePatch): Promise<WorkspaceRecord> {
    const { store, containers } = this.#services;
    const [labels, changes] = splitLabelPatch(patch);
    const current = await this.row(patch.id);
    const wanted = applyPatch(current.spec, changes);
    const spec = isDeepStrictEqual(wanted, current.spec) ? undefined : await containers.resolve(wanted);
    const updated =
      (await store.workspaces.update(patch.id, { ...labels, spec })) ?? store.workspaces.missing(patch.id);
    if (spec) this.#restartAfterTurns(patch.id);
    return this.#present(updated);
  }

  /** Ends its turns and deletes its files, but never a directory that the user supplied. Its threads stay readable. */
  async delete(id: string): Promise<void> {
    const { store, containers, supervisor, runner } = this.#services;
    const { spec } = await this.row(id);
    await store.workspaces.update(id, { removedAt: new Date().toISOString(), externalId: null });
    await runner.stop(({ workspace }) => workspace.id === id);
    await supervisor.close(({ workspaceId }) => workspaceId === id);
    await containers.destroy(id, spec);
  }

  async #wake(id: string): Promise<RunningWorkspace> {
    return this.#services.containers.open(id, (await this.row(id)).spec);
  }

  /** The turns that run now finish as they began. Later ones wait for them, and start the container anew. */
  #restartAfterTurns(id: string): void {
    const { containers, supervisor, runner, gates, log } = this.#services;
    const running = runner.where(({ workspace }) => workspace.id === id);
    const restart = gates.hold(id, async () => {
      await Promise.all(running.map(({ done }) => done.promise));
      await supervisor.close(({ workspaceId }) => workspaceId === id);
      await containers.stop(id);
    });
    restart.catch((error: unknown) =>
      log.error({ workspaceId: id, error: messageOf(error) }, "A workspace did not stop"),
    );
  }

  #present(row: WorkspaceRow): WorkspaceRecord {
    return {
      ...presentResource(row),
      ...row.spec,
      status: this.#services.containers.peek(row.id) ? "running" : "stopped",
    };
  }
}
