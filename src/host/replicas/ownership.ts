import { DroverError, Failure } from "../../port/errors.ts";
import type { Leased, Leases } from "../../store/shared.ts";
import { Gates } from "../gates.ts";
import { handOver, isHandOver } from "./ask-peer.ts";
import type { Peer, Presence } from "./presence.ts";

/** A lease outlasts its last use by this long, so that a conversation's pauses cost nothing. */
const LINGER_MS = 60_000;

/** What a lease stands for in the host. */
export interface Duties {
  /** Settles what the last holder left. Queued and suspended turns go on only if the files are here. */
  takeUp(id: string, options: { readonly hasFiles: boolean }): Promise<void>;
  /** `working`: something runs that a person waits for. `warm`: only processes are left. */
  activity(id: string): "working" | "warm" | "none";
  /** Ends its processes, and says whether turns are still waiting. */
  layDown(id: string): Promise<"nothing" | "work">;
}

export interface OwnershipOptions {
  readonly leases: Leases;
  readonly presence: Presence;
  readonly duties: Duties;
  readonly volume: string;
}

export interface Place extends Disposable {
  /** Absent: here. */
  readonly peer?: Peer;
}

interface Held {
  readonly leased: Leased;
  users: number;
  usedAt: number;
}

/** Decides which replica works on a workspace or a sign-in: the one that holds its lease. */
export class Ownership {
  readonly #options: OwnershipOptions;
  readonly #held = new Map<string, Held>();
  readonly #unsettled = new Map<string, Leased>();
  readonly #changes = new Gates();
  #isDraining = false;

  constructor(options: OwnershipOptions) {
    this.#options = options;
  }

  /** Says who must do the work, and takes the lease if it is free. A lease of ours stays until this is disposed. */
  async place(leased: Leased): Promise<Place> {
    if (!this.#options.presence.isCurrent) throw new DroverError("closed", "This replica has lost its lease.");
    return this.#use(leased.id) ?? this.#change(leased, async () => this.#use(leased.id) ?? this.#find(leased));
  }

  /** From now on it takes nothing, and lets each lease go as soon as its work is done. */
  drain(): void {
    this.#isDraining = true;
  }

  async adoptOrphans(): Promise<void> {
    const { leases, volume } = this.#options;
    while (!this.#isDraining) {
      const orphans = [...(await leases.orphans(volume)), ...this.#unsettled.values()];
      if (orphans.length === 0) return;
      for (const orphan of orphans) {
        this.#unsettled.delete(orphan.id);
        await this.#change(orphan, () => this.#take(orphan));
      }
    }
  }

  async releaseIdle(): Promise<void> {
    const idle = [...this.#held].filter(([id, held]) => this.#isIdle(id, held));
    // Dropped before anything is awaited, so that a request which comes now waits for the release.
    for (const [id] of idle) this.#held.delete(id);
    await Promise.all(idle.map(([, { leased }]) => this.#change(leased, () => this.#release(leased))));
  }

  #isIdle(id: string, { users, usedAt }: Held): boolean {
    if (users > 0 || !(this.#isDraining || Date.now() - usedAt > LINGER_MS)) return false;
    const activity = this.#options.duties.activity(id);
    return activity === "none" || (activity === "warm" && this.#isDraining);
  }

  #use(id: string): Place | undefined {
    const held = this.#held.get(id);
    if (!held) return undefined;
    held.users += 1;
    return { [Symbol.dispose]: () => void Object.assign(held, { users: held.users - 1, usedAt: Date.now() }) };
  }

  async #find(leased: Leased): Promise<Place> {
    const { leases, presence } = this.#options;
    const known = (id: string | undefined): Peer | undefined => presence.peers.find((peer) => peer.id === id);
    let peer = known(await leases.holderOf(leased.id));
    if (peer) return elsewhere(peer);

    if (this.#hasFiles(leased) && !this.#isDraining) await this.#take(leased);
    const ours = this.#use(leased.id);
    if (ours) return ours;

    await presence.refresh();
    const holder = await leases.holderOf(leased.id);
    const able = presence.peers.filter(({ volume, isDraining }) => !isDraining && volume === (leased.volume ?? volume));
    peer = holder ? known(holder) : able[Math.floor(Math.random() * able.length)];
    if (peer) return elsewhere(peer);
    if (holder || this.#hasFiles(leased)) throw handOver();
    throw new Failure(
      "workspace_unavailable",
      "No running replica has the data directory with this workspace's files.",
    );
  }

  /** A change that fails halfway may leave the lease ours and untended, so it is taken up again at the next beat. */
  #change<Result>(leased: Leased, change: () => Promise<Result>): Promise<Result> {
    return this.#changes.hold(leased.id, change).catch((error: unknown) => {
      if (!(error instanceof Failure || isHandOver(error))) this.#unsettled.set(leased.id, leased);
      throw error;
    });
  }

  async #take(leased: Leased): Promise<void> {
    const { leases, duties } = this.#options;
    if (this.#held.has(leased.id) || !(await leases.take(leased.id))) return;
    const hasFiles = this.#hasFiles(leased);
    await duties.takeUp(leased.id, { hasFiles });
    if (hasFiles) this.#held.set(leased.id, { leased, users: 0, usedAt: Date.now() });
    else await this.#release(leased);
  }

  async #release({ id }: Leased): Promise<void> {
    const { leases, duties } = this.#options;
    await leases.release(id, await duties.layDown(id));
  }

  #hasFiles({ volume }: Leased): boolean {
    return volume === undefined || volume === this.#options.volume;
  }
}

function elsewhere(peer: Peer): Place {
  return { peer, [Symbol.dispose]: () => {} };
}
