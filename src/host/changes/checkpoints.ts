import { messageOf } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import type { Store } from "../../store/store.ts";
import type { TurnRow } from "../../store/tables.ts";
import type { Snapshot } from "../../workspace/bridge/protocol.ts";
import type { RunningWorkspace } from "../../workspace/manager.ts";
import { newId } from "../ids.ts";

/**
 * The states that a workspace's files can go back to. One is kept whenever they are about to change, by a tool or by a
 * caller. So the first is the workspace's start, and a turn that ran no tool needs none: the next one serves for it.
 */
export class Checkpoints {
  readonly #store: Store;
  readonly #log: Logger;
  /** The workspaces in which a caller has changed something since the last turn. */
  readonly #marked = new WeakMap<RunningWorkspace, Promise<void>>();

  constructor({ store, log }: { store: Store; log: Logger }) {
    this.#store = store;
    this.#log = log;
  }

  async keep(workspaceId: string, snapshot: Snapshot, turnId?: string): Promise<void> {
    await this.#store.checkpoints.insert({ id: turnId ?? newId("chk"), workspaceId, snapshot });
  }

  /** Of many changes in a row, only the first waits for a snapshot. One that fails stops no change. */
  beforeChange(workspace: RunningWorkspace): Promise<void> {
    const marking =
      this.#marked.get(workspace) ??
      workspace.snapshots
        .take()
        .then((snapshot) => this.keep(workspace.id, snapshot))
        .catch((error: unknown) =>
          this.#log.warn({ workspaceId: workspace.id, error: messageOf(error) }, "No snapshot was taken"),
        );
    this.#marked.set(workspace, marking);
    return marking;
  }

  afterTurn(workspace: RunningWorkspace): void {
    this.#marked.delete(workspace);
  }

  async atStart(workspaceId: string): Promise<Snapshot | undefined> {
    return (await this.#store.checkpoints.first({ workspaceId }))?.snapshot;
  }

  /** Only a turn that ran a tool has one of its own. */
  async of(turnId: string): Promise<Snapshot | undefined> {
    return (await this.#store.checkpoints.find(turnId))?.snapshot;
  }

  /** The first one since a turn ended. None: nothing has been changed since. */
  async following(workspaceId: string, { endedAt }: TurnRow): Promise<Snapshot | undefined> {
    if (!endedAt) return undefined;
    const { checkpoints } = this.#store;
    const last = await checkpoints.first({ workspaceId, createdAt: { below: endedAt } }, { order: "desc" });
    const query = { workspaceId, cursor: last && String(last.seq), limit: 1, order: "asc" } as const;
    return (await checkpoints.page(query, ({ snapshot }) => snapshot)).items[0];
  }
}
