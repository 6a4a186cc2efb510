import type { Leased } from "../../store/shared.ts";
import { askPeer, type PeerRequest } from "./ask-peer.ts";
import type { Replicas } from "./replicas.ts";

export interface Errand extends PeerRequest {
  /** Does the same as the operation, for when the lease is this replica's or there are no replicas. */
  here(): Promise<unknown>;
}

/** Has work that the host thought of itself done under a lease, wherever that is held. */
export async function atHolder(replicas: Replicas | undefined, leased: Leased, errand: Errand): Promise<void> {
  if (!replicas) await errand.here();
  else await replicas.at(leased, async (peer) => (peer ? (await askPeer(peer, errand)).resume() : errand.here()));
}
