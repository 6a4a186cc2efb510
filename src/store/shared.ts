import type { Sealed } from "./vault.ts";

/** A live process on the database. */
export interface Replica {
  /** New at each start. Every write carries it as its fencing token. */
  readonly id: string;
  /** Names its data directory, and so the workspaces whose files it has. */
  readonly volume: string;
  /** Absent until it takes requests from the others. */
  readonly contact?: Sealed<Contact>;
  readonly isDraining: boolean;
}

export interface Contact {
  readonly url: string;
  readonly token: string;
}

/** What one replica at a time may work on. */
export interface Leased {
  readonly id: string;
  /** Absent: any replica can. */
  readonly volume?: string;
}

export interface Membership {
  readonly id: string;
  /** The address from which this process reaches the database. */
  readonly localAddress: string;
  announce(changes: Partial<Pick<Replica, "contact" | "isDraining">>): Promise<void>;
  /** False if this replica has been expelled. */
  renew(): Promise<boolean>;
  /** Expels those whose time is up, which frees their leases, and returns the others. */
  survivors(): Promise<Replica[]>;
  leave(): Promise<void>;
}

export interface Leases {
  holderOf(id: string): Promise<string | undefined>;
  /** False if another replica holds it. */
  take(id: string): Promise<boolean>;
  /** `left` says who must look at it next: nobody, or a replica that has its files. */
  release(id: string, left: "nothing" | "work"): Promise<void>;
  /** Those that a replica left without saying so, and those with work left that a replica on `volume` can do. */
  orphans(volume: string): Promise<Leased[]>;
}

/** Carries wake-ups between replicas. They may come twice, and after a gap `onGap` is called in their place. */
export interface WakeupChannel {
  send(topic: string): void;
  listen(listeners: { onTopic(topic: string): void; onGap(): void }): Promise<void>;
}

/** What a database has that several replicas share. */
export interface Shared {
  readonly membership: Membership;
  readonly leases: Leases;
  readonly channel: WakeupChannel;
}
