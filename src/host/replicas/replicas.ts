import { setTimeout } from "node:timers/promises";
import { messageOf } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import type { Contact, Leased, Shared } from "../../store/shared.ts";
import type { Vault } from "../../store/vault.ts";
import type { Wakeups } from "../wakeups.ts";
import { isHandOver } from "./ask-peer.ts";
import { type Duties, Ownership, type Place } from "./ownership.ts";
import { type Peer, Presence } from "./presence.ts";

const RETRY_MS = 100;

export interface ReplicaOptions {
  readonly shared: Shared;
  readonly vault: Vault;
  readonly wakeups: Wakeups;
  readonly log: Logger;
  readonly volume: string;
  readonly leaseMs: number;
  readonly duties: Duties;
  onLost(): void;
}

/** This process as one of several on a database. */
export class Replicas {
  readonly #options: ReplicaOptions;
  readonly #presence: Presence;
  readonly #ownership: Ownership;

  constructor(options: ReplicaOptions) {
    const { shared, wakeups } = options;
    this.#options = options;
    this.#presence = new Presence({ ...options, ...shared, onPeerGone: () => wakeups.wakeAll() });
    this.#ownership = new Ownership({ ...options, ...shared, presence: this.#presence });
  }

  get localAddress(): string {
    return this.#options.shared.membership.localAddress;
  }

  get peers(): Peer[] {
    return this.#presence.peers;
  }

  /** Becomes one that the others can reach, and that takes over what they leave. */
  async join(contact: Contact): Promise<void> {
    const { shared, vault, wakeups } = this.#options;
    await wakeups.shareThrough(shared.channel);
    await this.#presence.start();
    await shared.membership.announce({ contact: vault.seal(contact) });
    this.#presence.repeat("Taking over a workspace", () => this.#ownership.adoptOrphans());
    this.#presence.repeat("Handing over a workspace", () => this.#ownership.releaseIdle());
  }

  place(leased: Leased): Promise<Place> {
    return this.#ownership.place(leased);
  }

  /** Calls `work` with the replica that holds the lease, or with nothing if this one does. It waits out a take-over. */
  async at<Result>(leased: Leased, work: (peer?: Peer) => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    const deadline = Date.now() + this.#options.leaseMs * 1.5;
    while (true) {
      try {
        using place = await this.place(leased);
        return await work(place.peer);
      } catch (error) {
        if (!isHandOver(error) || Date.now() > deadline) throw error;
        await setTimeout(RETRY_MS, undefined, { signal });
      }
    }
  }

  /** Runs `work` on one replica at a time. It goes to another when `signal` aborts here, or this one is gone. */
  lead(name: string, work: () => Promise<void>, signal: AbortSignal): void {
    this.#presence.repeat(`Seeing to ${name}`, async () => {
      if (signal.aborted || !this.#presence.isCurrent) return;
      using place = await this.place({ id: name });
      if (!place.peer) await work();
    });
  }

  async drain(): Promise<void> {
    this.#ownership.drain();
    await this.#options.shared.membership.announce({ isDraining: true }).catch((error: unknown) => this.#warn(error));
    void this.#ownership.releaseIdle().catch((error: unknown) => this.#warn(error));
  }

  /** Call it when nothing runs any more: the others take over at once. */
  async leave(): Promise<void> {
    const wasMember = this.#presence.isCurrent;
    this.#presence.stop();
    if (wasMember) await this.#options.shared.membership.leave().catch((error: unknown) => this.#warn(error));
  }

  #warn(error: unknown): void {
    this.#options.log.warn({ error: messageOf(error) }, "This replica could not hand over; its lease will run out");
  }
}
