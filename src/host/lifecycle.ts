import { deferred } from "../port/deferred.ts";
import type { Logger } from "../port/log.ts";
import type { Supervisor } from "../process/supervisor.ts";
import type { Store } from "../store/store.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import type { EventLog } from "./event-log.ts";
import type { Replicas } from "./replicas/replicas.ts";
import type { Runner } from "./runner.ts";
import type { Wakeups } from "./wakeups.ts";

/** Longer than a driver gets to stop. A bridge that does not answer would hold a close up for minutes. */
const CLOSE_GRACE_MS = 15_000;

interface Closable {
  close(): Promise<void>;
}

export interface LifecycleServices {
  readonly store: Store;
  readonly events: EventLog;
  readonly wakeups: Wakeups;
  readonly runner: Runner;
  readonly supervisor: Supervisor;
  readonly containers: WorkspaceManager;
  readonly replicas?: Replicas;
  readonly log: Logger;
  /** What uses processes, and so closes before them. */
  readonly users: readonly Closable[];
  /** What processes use, and so closes after them. */
  readonly providers: readonly Closable[];
}

/** A job that runs in the background on one replica at a time, until its signal aborts. It never rejects. */
export type Chore = (signal: AbortSignal) => Promise<unknown>;

/** How a host stops: gently, at once, or because it has lost its lease. */
export class Lifecycle {
  readonly #services: LifecycleServices;
  readonly #stopping = new AbortController();
  readonly #choresEnd = new AbortController();
  readonly #closed = deferred();
  #chores: Promise<unknown> | undefined;
  #closing: Promise<void> | undefined;
  #isClosed = false;

  constructor(services: LifecycleServices) {
    this.#services = services;
  }

  get isReady(): boolean {
    return !this.#stopping.signal.aborted;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get closed(): Promise<void> {
    return this.#closed.promise;
  }

  startChores(chores: readonly Chore[]): void {
    const { signal } = this.#choresEnd;
    const run = async (): Promise<void> => {
      this.#chores = Promise.all(chores.map((chore) => chore(signal)));
      await this.#chores;
    };
    if (this.#services.replicas) this.#services.replicas.lead("chores", run, signal);
    else void run();
  }

  async drain(timeoutMs: number): Promise<void> {
    const { runner, replicas } = this.#services;
    this.#stopping.abort();
    // Alone, it goes on with them: the turns that still run may need a webhook to get their cards answered.
    if (replicas) this.#choresEnd.abort();
    await Promise.all([runner.drain(timeoutMs), replicas?.drain()]);
  }

  close(): Promise<void> {
    this.#closing ??= this.#close().finally(this.#closed.resolve);
    return this.#closing;
  }

  /** Another replica is about to take over, so the agents are ended first and nothing more is written. */
  abandon(): void {
    const { store, containers, log } = this.#services;
    log.error({}, "This replica has lost its lease, and stops its agents");
    this.#isClosed = true;
    void Promise.allSettled([containers.close(), store.close(), this.close()]);
  }

  async #close(): Promise<void> {
    const { store, wakeups, containers, replicas } = this.#services;
    const overdue = setTimeout(() => containers.close().catch(() => {}), CLOSE_GRACE_MS).unref();
    try {
      await this.#endWork();
      // Only if all has ended. Otherwise the lease runs out, by when each workspace has ended itself.
      await replicas?.leave();
    } finally {
      clearTimeout(overdue);
      this.#isClosed = true;
      wakeups.close();
      await store.close();
    }
  }

  async #endWork(): Promise<void> {
    const { events, runner, supervisor, containers, users, providers } = this.#services;
    this.#stopping.abort();
    this.#choresEnd.abort();
    events.stopInsisting();
    await runner.close();
    await Promise.all([this.#chores, ...users.map((user) => user.close())]);
    await supervisor.close();
    await Promise.all([containers, ...providers].map((provider) => provider.close()));
    await events.flushed();
  }
}
