import { DroverError, hasCode } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import type { Contact, Membership, Replica } from "../../store/shared.ts";
import type { Vault } from "../../store/vault.ts";
import { keepRunning } from "../chores.ts";

/** A replica renews ten times in a lease, and gives up its work when 80% of one has passed without a renewal. */
export function leaseTiming(leaseMs: number): { readonly beatMs: number; readonly silenceMs: number } {
  return { beatMs: leaseMs / 10, silenceMs: leaseMs * 0.8 };
}

export interface Peer extends Contact, Omit<Replica, "contact"> {
  /** Aborts when it has left or been expelled. */
  readonly gone: AbortSignal;
}

export interface PresenceOptions {
  readonly membership: Membership;
  readonly vault: Vault;
  readonly log: Logger;
  readonly leaseMs: number;
  /** Called once, before any other replica may take this one's work. */
  onLost(): void;
  /** A peer is gone, perhaps between a commit and its wake-up. */
  onPeerGone(): void;
}

/** Keeps this replica a member, and knows the others. */
export class Presence {
  readonly #options: PresenceOptions;
  readonly #peers = new Map<string, { peer: Peer; leave: AbortController }>();
  readonly #stop = new AbortController();
  #lapse: NodeJS.Timeout | undefined;
  #lapsesAt = 0;

  constructor(options: PresenceOptions) {
    this.#options = options;
  }

  get peers(): Peer[] {
    return [...this.#peers.values()].map(({ peer }) => peer);
  }

  /** By the clock and not the timer, which a process that wakes from a freeze has not run yet. */
  get isCurrent(): boolean {
    return performance.now() < this.#lapsesAt;
  }

  async start(): Promise<void> {
    await this.#renew();
    await this.refresh().catch((error: unknown) => {
      if (!hasCode(error, "credential_undecryptable")) throw error;
      const remedy = "Give every replica the same DROVER_ENCRYPTION_KEY.";
      throw new DroverError("invalid_config", `A running replica has another encryption key. ${remedy}`);
    });
    this.repeat("Renewing the lease", () => this.#renew());
    this.repeat("Looking for the other replicas", () => this.refresh());
  }

  async refresh(): Promise<void> {
    const { membership, vault, onPeerGone } = this.#options;
    const survivors = await membership.survivors();
    for (const { contact, ...replica } of survivors) {
      if (!contact) continue;
      const leave = this.#peers.get(replica.id)?.leave ?? new AbortController();
      this.#peers.set(replica.id, { leave, peer: { ...replica, ...vault.open(contact), gone: leave.signal } });
    }
    for (const [id, { leave }] of this.#peers) {
      if (survivors.some((replica) => replica.id === id)) continue;
      this.#peers.delete(id);
      leave.abort();
      onPeerGone();
    }
  }

  /** Runs `work` now and at each beat, until `stop`. */
  repeat(what: string, work: () => Promise<void>): void {
    const { leaseMs, log } = this.#options;
    const { beatMs } = leaseTiming(leaseMs);
    void keepRunning(work, { what, log, signal: this.#stop.signal, everyMs: beatMs, retryMs: beatMs });
  }

  stop(): void {
    this.#stop.abort();
    clearTimeout(this.#lapse);
  }

  async #renew(): Promise<void> {
    const { membership, leaseMs } = this.#options;
    const lapsesAt = performance.now() + leaseTiming(leaseMs).silenceMs;
    const isMember = await membership.renew();
    if (!isMember || (this.#lapse && !this.isCurrent)) return this.#lose();
    if (this.#stop.signal.aborted) return;
    this.#lapsesAt = lapsesAt;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => this.#lose(), lapsesAt - performance.now());
  }

  #lose(): void {
    if (this.#stop.signal.aborted) return;
    this.#lapsesAt = 0;
    this.stop();
    this.#options.onLost();
  }
}
