import { totalmem } from "node:os";
import { onAbort } from "../port/abort.ts";
import type { Failure } from "../port/errors.ts";
import type { Logger } from "../port/log.ts";
import type { Lease, ProcessKey, ProcessPool, ProcessSpec } from "../port/processes.ts";
import type { ProcessOwner } from "./scope.ts";
import { type ProcessInfo, Supervised } from "./supervised.ts";

export type { ProcessInfo, ProcessOwner };

/** A little more than Claude Code 2.1 takes after a few turns. */
const BYTES_PER_PROCESS = 150 * 1024 * 1024;

export interface SupervisorOptions {
  readonly log: Logger;
  /** How long an unused process is kept. Default: 5 minutes. */
  readonly idleMs?: number;
  /** How many unused processes are kept. Default: 12. */
  readonly maxIdle?: number;
  /** With this many alive and none idle, further starts wait in line. Default: what the memory holds, at least 32. */
  readonly maxProcesses?: number;
  /** How long a start may take, not counting its wait in line. Default: 60 s. */
  readonly startMs?: number;
}

export interface SupervisorStats {
  /** Starting, running or closing. */
  readonly live: number;
  readonly idle: number;
  /** In line for a place. */
  readonly waiting: number;
}

export type ProcessFilter = (process: ProcessInfo) => boolean;

/** Keeps every agent's CLI processes: shares them, replaces outdated ones, and bounds how many are alive. */
export class Supervisor {
  readonly #log: Logger;
  readonly #idleMs: number;
  readonly #maxIdle: number;
  readonly #maxProcesses: number;
  readonly #startMs: number;
  /** Each key's processes that are not yet gone, oldest first. */
  readonly #byKey = new Map<string, Supervised[]>();
  readonly #waiting = new Set<Supervised>();
  readonly #live = new Set<Supervised>();
  readonly #closing = new Set<Supervised>();
  /** Least recently used first. */
  readonly #idle = new Map<Supervised, NodeJS.Timeout>();

  constructor(options: SupervisorOptions) {
    const memory = Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
    this.#log = options.log;
    this.#idleMs = options.idleMs ?? 5 * 60_000;
    this.#maxIdle = options.maxIdle ?? 12;
    this.#maxProcesses = options.maxProcesses ?? Math.max(32, Math.floor(memory / BYTES_PER_PROCESS));
    this.#startMs = options.startMs ?? 60_000;
  }

  /** One agent's view. It holds no state, so make one whenever the agent may have changed. */
  pool(owner: ProcessOwner): ProcessPool {
    return {
      lease: <Client>(spec: ProcessSpec<Client>, signal?: AbortSignal) =>
        this.#lease(owner, spec, signal) as Promise<Lease<Client>>,
      peek: <Client>(key: ProcessKey<Client>) =>
        this.#find(owner, key).findLast(({ client }) => client !== undefined)?.client as Client | undefined,
    };
  }

  /** Closes the matching processes, whoever is using them, and resolves when their trees are gone. */
  async close(filter?: ProcessFilter, reason?: Failure): Promise<void> {
    await Promise.all(this.#matching(filter).map(({ scope }) => scope.close(reason)));
  }

  /** Closes those of the matching processes that have no work. */
  async closeIdle(filter: ProcessFilter): Promise<void> {
    await Promise.all([...this.#idle.keys()].filter(({ info }) => filter(info)).map(({ scope }) => scope.close()));
  }

  /** Lets the matching processes finish their work, and gives them no more. */
  retire(filter?: ProcessFilter): void {
    for (const supervised of this.#matching(filter)) supervised.retire();
  }

  stats(): SupervisorStats {
    return { live: this.#live.size, idle: this.#idle.size, waiting: this.#waiting.size };
  }

  async #lease(owner: ProcessOwner, spec: ProcessSpec<unknown>, signal?: AbortSignal): Promise<Lease<unknown>> {
    signal?.throwIfAborted();
    const fingerprint = JSON.stringify([owner.fingerprint, spec.fingerprint]);
    const earlier = this.#find(owner, spec.key);
    const latest = earlier.at(-1);
    if (latest?.takesLeases && latest.fingerprint === fingerprint) return latest.lease(signal);

    const supervised = this.#add(owner, spec, fingerprint);
    const lease = supervised.lease(signal);
    if (spec.key.threadId === undefined) {
      latest?.retire();
      this.#enqueue(supervised);
    } else {
      latest?.supersede();
      void Promise.all(earlier.map(({ scope }) => scope.gone)).then(() => this.#enqueue(supervised));
    }
    return lease;
  }

  #add(owner: ProcessOwner, spec: ProcessSpec<unknown>, fingerprint: string): Supervised {
    const onIdle = (idle: boolean): void => this.#setIdle(supervised, idle);
    const supervised = new Supervised({ spec, owner, fingerprint, log: this.#log, startMs: this.#startMs, onIdle });
    const key = keyOf(owner, spec.key);
    this.#byKey.set(key, [...this.#find(owner, spec.key), supervised]);
    onAbort(supervised.scope.signal, () => {
      if (this.#live.has(supervised)) this.#closing.add(supervised);
      this.#waiting.delete(supervised);
      this.#setIdle(supervised, false);
    });
    void supervised.scope.gone.then(() => this.#remove(key, supervised));
    return supervised;
  }

  #remove(key: string, supervised: Supervised): void {
    const others = this.#byKey.get(key)?.filter((other) => other !== supervised) ?? [];
    if (others.length > 0) this.#byKey.set(key, others);
    else this.#byKey.delete(key);
    this.#live.delete(supervised);
    this.#closing.delete(supervised);
    this.#balance();
  }

  #enqueue(supervised: Supervised): void {
    if (supervised.scope.signal.aborted) return;
    this.#waiting.add(supervised);
    this.#balance();
  }

  #setIdle(supervised: Supervised, idle: boolean): void {
    clearTimeout(this.#idle.get(supervised));
    this.#idle.delete(supervised);
    if (!idle) return;
    this.#idle.set(supervised, setTimeout(() => supervised.scope.close(), this.#idleMs).unref());
    this.#balance();
  }

  /** Starts those in line that have a place, and closes idle ones that are too many or in their way. */
  #balance(): void {
    for (const next of this.#waiting) {
      if (this.#live.size >= this.#maxProcesses) break;
      this.#waiting.delete(next);
      this.#live.add(next);
      void next.start();
    }
    for (const oldest of this.#idle.keys()) {
      if (this.#idle.size <= this.#maxIdle && this.#waiting.size <= this.#closing.size) break;
      void oldest.scope.close();
    }
  }

  #find(owner: ProcessOwner, key: ProcessKey<unknown>): Supervised[] {
    return this.#byKey.get(keyOf(owner, key)) ?? [];
  }

  #matching(filter: ProcessFilter = () => true): Supervised[] {
    return [...this.#byKey.values()].flat().filter(({ info }) => filter(info));
  }
}

function keyOf({ workspace, agentId }: ProcessOwner, { name, threadId }: ProcessKey<unknown>): string {
  return JSON.stringify([workspace.id, agentId, name, threadId]);
}
