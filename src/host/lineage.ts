import type { Leased } from "../store/shared.ts";
import type { Store } from "../store/store.ts";

const MAX_REMEMBERED = 50_000;

export type ResourceKind = "workspace" | "credential" | "agent" | "thread" | "turn" | "steer" | "decision";

/** Whose a resource is, and under which agent and thread it lies. */
export interface Ancestry {
  readonly owner?: string;
  readonly agentId?: string;
  readonly threadId?: string;
  /** An agent's. */
  readonly runtime?: string;
  /** A credential's, if it was made from an agent's `apiKey`. */
  readonly inlineFor?: string;
}

export class Lineage {
  readonly #store: Store;
  /** A resource never moves to another workspace. */
  readonly #workspaces = new Map<string, Leased>();

  constructor({ store }: { store: Store }) {
    this.#store = store;
  }

  /** Throws `not_found`. */
  async of(kind: ResourceKind, id: string): Promise<Ancestry> {
    const store = this.#store;
    switch (kind) {
      case "agent":
        return { ...(await store.agents.get(id)), agentId: id };
      case "thread":
        return { ...(await store.threads.get(id)), threadId: id };
      case "workspace":
      case "credential":
      case "turn":
      case "decision":
        return store[`${kind}s`].get(id);
      case "steer":
        return store.turns.get((await store.steers.get(id)).turnId);
    }
  }

  /** The workspace that a resource lies in. Throws `not_found`. */
  async workspaceOf(kind: Exclude<ResourceKind, "credential">, id: string): Promise<Leased> {
    const known = this.#workspaces.get(id);
    if (known) return known;
    const store = this.#store;
    let found: Leased;
    if (kind === "workspace") found = { id, volume: (await store.workspaces.get(id)).volume };
    else if (kind === "agent") found = await this.workspaceOf("workspace", (await store.agents.get(id)).workspaceId);
    else found = await this.workspaceOf("agent", String((await this.of(kind, id)).agentId));
    if (this.#workspaces.size >= MAX_REMEMBERED) this.#workspaces.clear();
    this.#workspaces.set(id, found);
    return found;
  }

  /** The very error that `of` throws, so that what is out of a caller's reach looks like what is not there. */
  missing(kind: ResourceKind, id: string): never {
    return this.#store[`${kind}s`].missing(id);
  }
}
