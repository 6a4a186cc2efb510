import type { Snapshot } from "../../workspace/bridge/protocol.ts";
import type { RunningWorkspace } from "../../workspace/manager.ts";
import type { ModelCallWatcher } from "../../workspace/network/tool-gate.ts";

/** By now the request has left, and the agent is only waiting. A reply that is over sooner costs no snapshot at all. */
const HEAD_START_MS = 150;

export interface WatchOptions {
  workspace(): Promise<RunningWorkspace>;
  /** Stores the state from before the turn, or why there is none. Never rejects. */
  keep(before: Promise<Snapshot>): Promise<void>;
}

/** Gets one turn its first snapshot: while the model thinks, and in any case before a tool runs. */
export class TurnWatch implements ModelCallWatcher {
  readonly begunAt = Date.now();
  readonly #options: WatchOptions;
  #timer: NodeJS.Timeout | undefined;
  #before: Promise<Snapshot> | undefined;
  #kept: Promise<void> | undefined;
  #isOver = false;
  /** A tool was let through, so files may have changed. */
  hasActed = false;

  constructor(options: WatchOptions) {
    this.#options = options;
  }

  onRequest(): void {
    if (!this.#isOver)
      this.#timer ??= setTimeout(() => this.#take({ isAhead: true }).catch(() => {}), HEAD_START_MS).unref();
  }

  beforeTool(): Promise<void> {
    this.#kept ??= this.#take()
      .catch(() => {})
      .then(async () => {
        if (this.#isOver) return;
        this.hasActed = true;
        await this.#options.keep(this.#take());
      });
    return this.#kept;
  }

  /** A turn that is interrupted while its first tool waits does not wait with it. */
  async end(): Promise<void> {
    this.#isOver = true;
    clearTimeout(this.#timer);
    if (this.hasActed) await this.#kept;
  }

  #take({ isAhead = false } = {}): Promise<Snapshot> {
    this.#before ??= this.#options.workspace().then(({ snapshots }) => snapshots.take({ isAhead }));
    return this.#before;
  }
}
