import { messageOf, upstream } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import type { Store } from "../../store/store.ts";
import type { DiffRow, WorkspaceRow } from "../../store/tables.ts";
import type { Snapshot, SnapshotPair } from "../../workspace/bridge/protocol.ts";
import type { RunningWorkspace, WorkspaceManager } from "../../workspace/manager.ts";
import type { ModelCallWatcher } from "../../workspace/network/tool-gate.ts";
import { openWorkspace } from "../contexts.ts";
import type { TurnRun } from "../turn-run.ts";
import { Checkpoints } from "./checkpoints.ts";
import { Pruner } from "./pruner.ts";
import { TurnWatch } from "./turn-watch.ts";

/** For a snapshot that a request has just taken, to compare it at once. */
const JUST_TAKEN_MS = 60_000;

export interface TrackerServices {
  readonly store: Store;
  readonly containers: WorkspaceManager;
  readonly log: Logger;
}

export function isTracked({ spec }: Pick<WorkspaceRow, "spec">): boolean {
  return spec.trackChanges !== false;
}

/** Takes the snapshots around each turn, and stores what lies between them, so that it outlasts the workspace. */
export class ChangeTracker {
  readonly checkpoints: Checkpoints;
  readonly pruner: Pruner;
  readonly #services: TrackerServices;
  readonly #watches = new Map<TurnRun, TurnWatch>();
  /** The diffs that are being worked out, by the id that each will have. */
  readonly #saving = new Map<string, { readonly workspaceId: string; readonly done: Promise<void> }>();

  constructor(services: TrackerServices) {
    this.#services = services;
    this.checkpoints = new Checkpoints(services);
    this.pruner = new Pruner({ ...services, inUseSince: (workspaceId) => this.#inUseSince(workspaceId) });
  }

  begin(run: TurnRun): void {
    const { workspace } = run.scope;
    if (!isTracked(workspace) || run.turn.kind === "compaction") return;
    const keep = async (before: Promise<Snapshot>): Promise<void> => {
      try {
        // A turn that was suspended over a restart has one already.
        if (!(await this.checkpoints.of(run.turn.id)))
          await this.checkpoints.keep(workspace.id, await before, run.turn.id);
      } catch (error) {
        await this.#fail(run, error);
      }
    };
    this.#watches.set(run, new TurnWatch({ workspace: () => this.#open(run), keep }));
  }

  /** For one turn, or for whichever turns an agent is running when it calls its model. */
  watcher(of: { readonly turnId: string } | { readonly agentId: string }): ModelCallWatcher {
    const matches = ({ turn, scope }: TurnRun): boolean =>
      "turnId" in of ? turn.id === of.turnId : scope.agent.id === of.agentId;
    const watches = (): TurnWatch[] => [...this.#watches].flatMap(([run, watch]) => (matches(run) ? watch : []));
    return {
      onRequest(): void {
        for (const watch of watches()) watch.onRequest();
      },
      beforeTool: async () => void (await Promise.all(watches().map((watch) => watch.beforeTool()))),
    };
  }

  /** Resolves once what the caller does next cannot be taken for the turn's doing. Never rejects. */
  async end(run: TurnRun, { isLeftSuspended }: { readonly isLeftSuspended: boolean }): Promise<void> {
    const watch = this.#watches.get(run);
    this.#watches.delete(run);
    await watch?.end();
    // A workspace that has stopped is not started for this: the next checkpoint stands in for the turn's end.
    const workspace = this.#services.containers.peek(run.scope.workspace.id);
    if (!watch || !workspace || isLeftSuspended) return;
    this.checkpoints.afterTurn(workspace);
    this.pruner.afterTurn(workspace.id);
    try {
      const from = (watch.hasActed || run.turn.suspension) && (await this.checkpoints.of(run.turn.id));
      if (from) void this.save(workspace, { from, to: await workspace.snapshots.take() }, run.turn.id);
    } catch (error) {
      if (workspace.alive) await this.#fail(run, error);
    }
  }

  /** Stores a turn's diff, or without a turn, the workspace's last. Never rejects. */
  save(workspace: RunningWorkspace, pair: SnapshotPair, turnId?: string): Promise<void> {
    const { id: workspaceId, snapshots } = workspace;
    const place = { id: turnId ?? workspaceId, workspaceId, turnId };
    const done = Promise.all([snapshots.compare(pair), snapshots.patch(pair)])
      .then(
        ([changes, patch]) => this.#insert({ ...place, changes, patch }),
        (error: unknown) => (workspace.alive ? this.#insert({ ...place, error: upstream(error).toJSON() }) : undefined),
      )
      .finally(() => this.#saving.delete(place.id));
    this.#saving.set(place.id, { workspaceId, done });
    return done;
  }

  /** Resolves when the diffs that are being worked out are stored: a turn's, a workspace's, or all. */
  async saved(id?: string): Promise<void> {
    const awaited = [...this.#saving].filter(([key, { workspaceId }]) => [undefined, key, workspaceId].includes(id));
    await Promise.all(awaited.map(([, { done }]) => done));
  }

  close(): Promise<void> {
    this.pruner.close();
    return this.saved();
  }

  async #inUseSince(workspaceId: string): Promise<number> {
    const begun = [...this.#watches].flatMap(([run, { begunAt }]) =>
      run.scope.workspace.id === workspaceId ? begunAt : [],
    );
    const since = Math.min(Date.now(), ...begun) - JUST_TAKEN_MS;
    await this.saved(workspaceId);
    return since;
  }

  async #open({ scope }: TurnRun): Promise<RunningWorkspace> {
    const { containers } = this.#services;
    return containers.peek(scope.workspace.id) ?? openWorkspace(containers, scope.workspace);
  }

  #fail({ turn, scope }: TurnRun, error: unknown): Promise<void> {
    this.#services.log.warn({ turnId: turn.id, error: messageOf(error) }, "A turn's changes were not recorded");
    return this.#insert({
      id: turn.id,
      turnId: turn.id,
      workspaceId: scope.workspace.id,
      error: upstream(error).toJSON(),
    });
  }

  /** It fails if the turn's thread was deleted meanwhile. */
  async #insert(row: Omit<DiffRow, "seq" | "createdAt" | "updatedAt">): Promise<void> {
    const { store, log } = this.#services;
    await store.diffs
      .insert(row)
      .catch((error: unknown) => log.debug({ id: row.id, error: messageOf(error) }, "A diff was not stored"));
  }
}
