import { posix } from "node:path";
import { hasCode } from "../../port/errors.ts";
import type { Changes } from "../../resources/workspace-changes.ts";
import type { Activity } from "../activity.ts";
import type { Container } from "../backends/backend.ts";
import type { ShadowPlace, Snapshot, SnapshotPair } from "../bridge/protocol.ts";
import type { Link } from "./link.ts";

/** Records, compares and restores the states of a project's files. All of it is done by git, inside the workspace. */
export class Snapshots {
  readonly #link: Link;
  readonly #activity: Activity;
  readonly #place: ShadowPlace;

  constructor(link: Link, activity: Activity, { paths, env }: Container, excluded: readonly string[]) {
    const { root, homes } = paths;
    this.#link = link;
    this.#activity = activity;
    this.#place = {
      root,
      gitDir: posix.join(homes, ".drover", "snapshots.git"),
      searchPath: env.PATH,
      excluded,
    };
  }

  async take({ isAhead = false } = {}): Promise<Snapshot> {
    using _use = this.#activity.use();
    return await this.#link.call("snapshot", { place: this.#place, isAhead });
  }

  async compare({ from, to }: SnapshotPair): Promise<Changes> {
    using _use = this.#activity.use();
    const files = from.tree === to.tree ? [] : await this.#link.call("compare", { place: this.#place, from, to });
    const large = Object.keys({ ...from.skipped, ...to.skipped });
    return { files, skipped: large.filter((path) => from.skipped[path] !== to.skipped[path]).sort() };
  }

  /** Gzipped, in base64. Empty if nothing differs, and absent if it is too large. */
  async patch({ from, to }: SnapshotPair): Promise<string | undefined> {
    using _use = this.#activity.use();
    if (from.tree === to.tree) return "";
    return await this.#link
      .call("patch", { place: this.#place, from, to })
      .catch((error: unknown) => (hasCode(error, "too_large") ? undefined : Promise.reject(error)));
  }

  async restore(to: Snapshot): Promise<void> {
    using _use = this.#activity.use();
    await this.#link.call("restore", { place: this.#place, to });
  }

  /** Removes all but the `kept` ones, and those that were taken in the last `spareMs`. */
  async prune({ kept, spareMs }: { readonly kept: readonly Snapshot[]; readonly spareMs: number }): Promise<void> {
    using _use = this.#activity.use();
    await this.#link.call("prune", { place: this.#place, trees: kept.map(({ tree }) => tree), spareMs });
  }
}
