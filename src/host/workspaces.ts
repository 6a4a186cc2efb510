import { isDeepStrictEqual } from "node:util";
import { Failure, messageOf } from "../port/errors.ts";
import type { Supervisor } from "../process/supervisor.ts";
import { applyPatch, type Page } from "../resources/common.ts";
import type {
  NewWorkspace,
  PushRequest,
  PushResult,
  WorkspacePatch,
  WorkspaceQuery,
  WorkspaceRecord,
} from "../resources/workspace.ts";
import type { NewRow } from "../store/table.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import type { Vault } from "../store/vault.ts";
import type { RunningWorkspace } from "../workspace/manager.ts";
import { push } from "../workspace/repository.ts";
import type { WorkspaceSpec } from "../workspace/spec.ts";
import { FileHistory, type HistoryServices } from "./changes/history.ts";
import { isTracked } from "./changes/tracker.ts";
import { newId } from "./ids.ts";
import { presentResource, splitLabelPatch, splitLabels } from "./resource-rows.ts";
import type { Wakeups } from "./wakeups.ts";
import { EXPIRY, expiryAfter } from "./workspace-expiry.ts";
import { ProjectAccess } from "./workspace-files.ts";
import { type LeftoverServices, Leftovers } from "./workspace-leftovers.ts";
import { prepareWorkspace, specOfNew, tokenReader } from "./workspace-setup.ts";

export interface WorkspaceServices extends HistoryServices, LeftoverServices {
  readonly vault: Vault;
  readonly supervisor: Supervisor;
  readonly wakeups: Wakeups;
  readonly volume: string;
}

export class Workspaces {
  readonly project = new ProjectAccess((id, purpose) => this.#wake(id, purpose));
  readonly history: FileHistory;
  readonly leftovers: Leftovers;
  readonly #services: WorkspaceServices;

  constructor(services: WorkspaceServices) {
    this.#services = services;
    this.history = new FileHistory(services);
    this.leftovers = new Leftovers(services);
  }

  /** Checks and prepares a new workspace, and has `save` store its row. If anything fails, nothing of it is left. */
  async make<Saved>(input: NewWorkspace, save: (draft: NewRow<WorkspaceRow>) => Promise<Saved>): Promise<Saved> {
    const { containers, volume, wakeups } = this.#services;
    const [labels, { copyOf, setup, ttl, ...given }] = splitLabels(input);
    const original = copyOf === undefined ? undefined : await this.row(copyOf);
    const spec = await this.#resolve(specOfNew(given, original));
    const draft = { id: newId("wsp"), ...labels, spec, volume: spec.backend === "kubernetes" ? undefined : volume };
    try {
      const saved = await this.leftovers.during(draft, async () => {
        await prepareWorkspace(containers, draft, { original, setup });
        return save({ ...draft, expiresAt: ttl ? expiryAfter(ttl) : undefined });
      });
      if (ttl) wakeups.notify(EXPIRY);
      return saved;
    } catch (error) {
      await containers.destroy(draft.id, draft.spec).catch(() => {});
      throw error;
    }
  }

  async create(input: NewWorkspace): Promise<WorkspaceRecord> {
    return this.#present(await this.make(input, (draft) => this.#services.store.workspaces.insert(draft)));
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
    const { workspaces, shared } = this.#services.store;
    return workspaces.page({ ...query, removedAt: null }, (row) => this.#present(row, shared && "unknown"));
  }

  async update(patch: WorkspacePatch): Promise<WorkspaceRecord> {
    const { store } = this.#services;
    const [labels, { ttl, ...changes }] = splitLabelPatch(patch);
    const current = await this.row(patch.id);
    const wanted = applyPatch(current.spec, changes);
    const spec = isDeepStrictEqual(wanted, current.spec) ? undefined : await this.#resolve(wanted);
    const expiresAt = typeof ttl === "number" ? expiryAfter(ttl) : ttl;
    const updated =
      (await store.workspaces.update(patch.id, { ...labels, spec, expiresAt })) ?? store.workspaces.missing(patch.id);
    if (expiresAt) this.#services.wakeups.notify(EXPIRY);
    if (spec) this.#restartAfterTurns(patch.id);
    return this.#present(updated);
  }

  async push(request: PushRequest): Promise<PushResult> {
    return push(await this.#wake(request.id, "read"), request, tokenReader(this.#services));
  }

  /** Ends its turns and deletes its files, but never a directory that the user supplied. Its threads stay readable. */
  async delete(id: string): Promise<void> {
    const { store, runner } = this.#services;
    const row = await store.workspaces.get(id);
    if (row.removedAt) return this.#forgetLastDiff(row);
    await this.leftovers.during(row, async () => {
      await store.workspaces.update(id, { removedAt: new Date().toISOString(), externalId: null, expiresAt: null });
      await runner.stop(({ workspace }) => workspace.id === id);
      await this.#destroy(row);
    });
  }

  /** The turns that run now finish first, and its changes since its start are kept. */
  expire(id: string): Promise<void> {
    const { store, runner, log } = this.#services;
    return this.#afterTurns(id, async () => {
      const due = { removedAt: null, expiresAt: { below: expiryAfter(0.001) } };
      const row = runner.isClosing ? undefined : await store.workspaces.first({ id, ...due });
      const removed = { removedAt: new Date().toISOString(), externalId: null };
      if (!row) return;
      await this.leftovers.during(row, async () => {
        if (!(await store.workspaces.update(id, removed, due))) return;
        await this.history
          .preserve(row)
          .catch((error: unknown) =>
            log.warn({ workspaceId: id, error: messageOf(error) }, "A workspace's last diff was not kept"),
          );
        await this.#destroy(row);
        const removal = new Failure("workspace_unavailable", "The workspace was removed, because its ttl ran out.");
        for (const waiting of runner.where(({ workspace }) => workspace.id === id)) waiting.stop(removal);
      });
    });
  }

  /** It is all that is left of an expired workspace. The expiry holds the gate until it has stored it. */
  async #forgetLastDiff({ id, expiresAt }: WorkspaceRow): Promise<void> {
    const { store, gates } = this.#services;
    if (!expiresAt) store.workspaces.missing(id);
    await gates.passed([id]);
    await store.diffs.delete({ id });
    await store.workspaces.update(id, { expiresAt: null });
  }

  async #destroy({ id, spec }: WorkspaceRow): Promise<void> {
    const { containers, supervisor, tracker } = this.#services;
    await Promise.all([supervisor.close(({ workspaceId }) => workspaceId === id), tracker.saved(id)]);
    tracker.pruner.forget(id);
    await containers.destroy(id, spec);
  }

  async #resolve(spec: WorkspaceSpec): Promise<WorkspaceSpec> {
    const reveal = tokenReader(this.#services);
    for (const { credentialId } of [spec.source ?? [], spec.registries ?? []].flat()) {
      if (credentialId) await reveal(credentialId);
    }
    return this.#services.containers.resolve(spec);
  }

  async #wake(id: string, purpose: "read" | "change"): Promise<RunningWorkspace> {
    const { containers, tracker } = this.#services;
    const row = await this.row(id);
    const workspace = await containers.open(id, row.spec);
    if (purpose === "change" && isTracked(row)) await tracker.checkpoints.beforeChange(workspace);
    return workspace;
  }

  /** The turns that run now finish as they began. Later ones wait for them and for `work`. */
  #afterTurns(id: string, work: () => Promise<void>): Promise<void> {
    const { runner, gates } = this.#services;
    const running = runner.where(({ workspace }) => workspace.id === id);
    return gates.hold(id, async () => {
      await Promise.all(running.map(({ done }) => done.promise));
      await work();
    });
  }

  #restartAfterTurns(id: string): void {
    const { store, containers, supervisor, tracker, log } = this.#services;
    this.#afterTurns(id, async () => {
      await Promise.all([supervisor.close(({ workspaceId }) => workspaceId === id), tracker.saved(id)]);
      await containers.enforce(id, (await store.workspaces.get(id)).spec);
    }).catch((error: unknown) => log.error({ workspaceId: id, error: messageOf(error) }, "A workspace did not stop"));
  }

  #present(row: WorkspaceRow, ifNotHere: WorkspaceRecord["status"] = "stopped"): WorkspaceRecord {
    return {
      ...presentResource(row),
      ...row.spec,
      expiresAt: row.expiresAt,
      status: this.#services.containers.peek(row.id) ? "running" : ifNotHere,
    };
  }
}
