import { setTimeout as delay } from "node:timers/promises";
import { abortable } from "../port/abort.ts";
import { deferred } from "../port/deferred.ts";
import type { Logger } from "../port/log.ts";
import type { Lease, ProcessSpec } from "../port/processes.ts";
import { type ProcessOwner, Scope } from "./scope.ts";

/** A driver knows best why its CLI ended during the handshake, so it gets this long to say so. */
const EXPLAIN_MS = 1000;
/** Codex 0.177 and Grok 1.0 grow with every turn, so a process that has served this many is not kept idle. */
const MAX_LEASES = 1000;

export interface ProcessInfo {
  readonly agentId: string;
  readonly workspaceId: string;
  readonly name: string;
  readonly threadId?: string;
}

export interface SupervisedOptions {
  readonly spec: ProcessSpec<unknown>;
  readonly owner: ProcessOwner;
  readonly fingerprint: string;
  readonly log: Logger;
  readonly startMs: number;
  /** Called when it becomes idle, and when it stops being so. */
  onIdle(idle: boolean): void;
}

/** One process from its first lease to its end: waiting, starting, in use or idle, retired. */
export class Supervised {
  readonly info: ProcessInfo;
  readonly fingerprint: string;
  readonly scope: Scope;
  readonly #options: SupervisedOptions;
  readonly #started = deferred<unknown>();
  readonly #users = { leases: 0, holds: 0 };
  #state: { phase: "waiting" | "starting" } | { phase: "running"; client: unknown } = { phase: "waiting" };
  #leasesGiven = 0;
  #retired = false;
  #superseded = false;

  constructor(options: SupervisedOptions) {
    const { spec, owner, log } = options;
    const { name, threadId } = spec.key;
    this.#options = options;
    this.info = { agentId: owner.agentId, workspaceId: owner.workspace.id, name, threadId };
    this.fingerprint = options.fingerprint;
    this.scope = new Scope({
      name,
      owner,
      log,
      active: () => this.#state.phase === "starting" || this.#users.leases + this.#users.holds > 0,
      stop: () => (this.#state.phase === "running" ? spec.stop?.(this.#state.client) : undefined),
      hold: () => this.#use("holds"),
      retire: () => this.retire(),
    });
    void this.scope.gone.then(async () => {
      if (this.#state.phase === "starting")
        await Promise.race([this.#started.promise.catch(() => {}), delay(EXPLAIN_MS, undefined, { ref: false })]);
      this.#started.reject(this.scope.signal.reason);
    });
  }

  get client(): unknown {
    return this.#state.phase === "running" && this.scope.alive ? this.#state.client : undefined;
  }

  get takesLeases(): boolean {
    return this.scope.alive && !this.#retired;
  }

  async lease(signal?: AbortSignal): Promise<Lease<unknown>> {
    this.#leasesGiven += 1;
    const use = this.#use("leases");
    try {
      return { ...use, client: await abortable(this.#started.promise, signal), scope: this.scope };
    } catch (error) {
      use[Symbol.dispose]();
      throw error;
    }
  }

  async start(): Promise<void> {
    const { spec, startMs } = this.#options;
    this.#state = { phase: "starting" };
    const deadline = setTimeout(() => this.scope.timeOut(startMs), startMs).unref();
    try {
      const client = await spec.start(this.scope);
      this.scope.signal.throwIfAborted();
      this.#state = { phase: "running", client };
      this.#started.resolve(client);
      this.#review();
    } catch (error) {
      await this.scope.close();
      this.#started.reject(error);
    } finally {
      clearTimeout(deadline);
    }
  }

  retire(): void {
    this.#retired = true;
    this.#review();
  }

  /** Retires it for a successor that can't start until it is gone, and that background work must not keep waiting. */
  supersede(): void {
    this.#superseded = true;
    this.retire();
  }

  #use(kind: "leases" | "holds"): Disposable {
    let released = false;
    this.#users[kind] += 1;
    this.#review();
    return {
      [Symbol.dispose]: () => {
        if (released) return;
        released = true;
        this.#users[kind] -= 1;
        this.#review();
      },
    };
  }

  #review(): void {
    if (this.scope.signal.aborted) return;
    const unused = this.#users.leases === 0 && (this.#users.holds === 0 || this.#superseded);
    const isSpent = this.#retired || this.#leasesGiven >= MAX_LEASES;
    if (unused && (isSpent || this.#state.phase === "waiting")) void this.scope.close();
    else this.#options.onIdle(unused && this.#state.phase === "running");
  }
}
