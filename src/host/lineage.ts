import type { Store } from "../store/store.ts";

export type ResourceKind = "workspace" | "credential" | "agent" | "thread" | "turn" | "steer" | "decision";

/** Whose a resource is, and under which agent and thread it lies. */
export interface Ancestry {
  readonly owner?: string;
  readonly agentId?: string;
  readonly threadId?: string;
  /** An agent's. */
  readonly runtime?: string;
}

export class Lineage {
  readonly #store: Store;

  constructor({ store }: { store: Store }) {
    this.#store = store;
  }

  /** Throws `not_found`. */
  async of(kind: ResourceKind, id: string): Promise<Ancestry> {
    const store = this.#store;
    switch (kind) {
      case "workspace":
      case "credential":
        return { owner: (await store[`${kind}s`].get(id)).owner };
      case "agent":
        return { ...(await store.agents.get(id)), agentId: id };
      case "thread":
        return { ...(await store.threads.get(id)), threadId: id };
      case "turn":
      case "decision":
        return store[`${kind}s`].get(id);
      case "steer":
        return store.turns.get((await store.steers.get(id)).turnId);
    }
  }

  /** The very error that `of` throws, so that what is out of a caller's reach looks like what is not there. */
  missing(kind: ResourceKind, id: string): never {
    return this.#store[`${kind}s`].missing(id);
  }
}
