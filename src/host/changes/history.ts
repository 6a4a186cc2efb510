import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { DroverError, Failure } from "../../port/errors.ts";
import type { Changes } from "../../resources/workspace-changes.ts";
import type { DiffRow, TurnRow, WorkspaceRow } from "../../store/tables.ts";
import { MAX_PATCH_BYTES, type Snapshot } from "../../workspace/bridge/protocol.ts";
import { openWorkspace } from "../contexts.ts";
import type { Gates } from "../gates.ts";
import type { Runner } from "../runner.ts";
import { type ChangeTracker, isTracked, type TrackerServices } from "./tracker.ts";

export interface HistoryServices extends TrackerServices {
  readonly tracker: ChangeTracker;
  readonly runner: Runner;
  readonly gates: Gates;
}

/** One turn, or a workspace since its start. */
export type Span = { readonly kind: "turn" | "workspace"; readonly id: string };

interface Report {
  changes(): Promise<Changes>;
  /** Gzipped, in base64. Nothing, if it is too large. */
  patch(): Promise<string | undefined>;
}

const NOTHING: Report = { changes: async () => ({ files: [], skipped: [] }), patch: async () => "" };

/** Tells what changed in a workspace's files, and undoes it. */
export class FileHistory {
  readonly #services: HistoryServices;

  constructor(services: HistoryServices) {
    this.#services = services;
  }

  async changes(span: Span): Promise<Changes> {
    return (await this.#report(span)).changes();
  }

  async diff(span: Span): Promise<Buffer> {
    const patch = await (await this.#report(span)).patch();
    if (patch === undefined)
      throw new DroverError("too_large", "The diff is over 32 MiB. Read the changed files instead.");
    if (!patch) return Buffer.alloc(0);
    return promisify(gunzip)(Buffer.from(patch, "base64"), { maxOutputLength: 2 * MAX_PATCH_BYTES });
  }

  /** Puts the files back to where the span began, and returns what that changed. */
  async restore(span: Span): Promise<Changes> {
    const { containers, tracker, runner, gates } = this.#services;
    const { workspace, turn } = await this.#locate(span);
    requireTracked(workspace);
    const refuseIfBusy = (): void => {
      if (runner.where((scope) => scope.workspace.id === workspace.id).every(({ isEnding }) => isEnding)) return;
      throw new DroverError("conflict", "A turn is running in this workspace. Wait for it, or interrupt it.");
    };
    refuseIfBusy();
    return gates.hold(workspace.id, async () => {
      const { snapshots } = await openWorkspace(containers, workspace);
      const to = await this.#startOf(workspace, turn);
      if (!to) return NOTHING.changes();
      const from = await snapshots.take();
      await tracker.checkpoints.keep(workspace.id, from);
      await snapshots.restore(to);
      return snapshots.compare({ from, to: await snapshots.take() });
    });
  }

  /** Stores a workspace's changes since its start, before its files go. */
  async preserve(workspace: WorkspaceRow): Promise<void> {
    const { containers, tracker } = this.#services;
    const from = isTracked(workspace) && (await tracker.checkpoints.atStart(workspace.id));
    if (!from) return;
    const running = await openWorkspace(containers, workspace);
    await tracker.save(running, { from, to: await running.snapshots.take() });
  }

  async #startOf(workspace: WorkspaceRow, turn: TurnRow | undefined): Promise<Snapshot | undefined> {
    const { store, tracker } = this.#services;
    if (!turn) return tracker.checkpoints.atStart(workspace.id);
    const own = await tracker.checkpoints.of(turn.id);
    if (own) return own;
    throwIfFailed(await store.diffs.find(turn.id));
    return tracker.checkpoints.following(workspace.id, turn);
  }

  async #report(span: Span): Promise<Report> {
    const { store, containers, tracker } = this.#services;
    const { workspace, turn } = await this.#locate(span);
    const { id } = turn ?? workspace;
    await tracker.saved(id);
    const stored = await store.diffs.find(id);
    throwIfFailed(stored);
    if (stored?.changes) return { changes: async () => stored.changes as Changes, patch: async () => stored.patch };
    if (!turn && workspace.removedAt && !workspace.expiresAt) store.workspaces.missing(id);
    requireTracked(workspace);

    // What is left is a workspace, or a turn that ran no tool, still runs or lost its workspace before its end.
    const from = await (turn ? tracker.checkpoints.of(id) : tracker.checkpoints.atStart(id));
    if (!from && (turn || workspace.removedAt)) return NOTHING;
    const { snapshots } = await openWorkspace(containers, workspace);
    const to = (turn && (await tracker.checkpoints.following(workspace.id, turn))) ?? (await snapshots.take());
    if (!from) await tracker.checkpoints.keep(workspace.id, to);
    const pair = { from: from ?? to, to };
    return { changes: () => snapshots.compare(pair), patch: () => snapshots.patch(pair) };
  }

  /** A fork's copy of a turn stands for the turn that did the work, as long as that one exists. */
  async #locate({ kind, id }: Span): Promise<{ workspace: WorkspaceRow; turn?: TurnRow }> {
    const { store } = this.#services;
    if (kind === "workspace") return { workspace: await store.workspaces.get(id) };
    const turn = await store.turns.get(id);
    if (turn.copyOf) return this.#locate({ kind, id: turn.copyOf });
    return { turn, workspace: await store.workspaces.get((await store.agents.get(turn.agentId)).workspaceId) };
  }
}

function requireTracked(workspace: WorkspaceRow): void {
  if (!isTracked(workspace)) throw new Failure("unsupported", "This workspace has trackChanges turned off.");
}

function throwIfFailed(stored: DiffRow | undefined): void {
  if (stored?.error)
    throw new DroverError(stored.error.code, `These changes were not recorded. ${stored.error.message}`);
}
