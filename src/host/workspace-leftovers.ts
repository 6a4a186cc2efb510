import { mkdir, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Store } from "../store/store.ts";
import type { WorkspaceRow } from "../store/tables.ts";
import type { WorkspaceManager } from "../workspace/manager.ts";
import { BackendName } from "../workspace/spec.ts";

/** Another replica may still be at work on a younger one: a set-up command can take a day. */
const ABANDONED_AFTER_MS = 48 * 3_600_000;

export interface LeftoverServices {
  readonly store: Store;
  readonly containers: WorkspaceManager;
  readonly dataDir: string;
}

/**
 * Removes the files of workspaces whose making or removal was cut short. It goes by a mark, and never by a missing row
 * alone: a service that is started on the wrong database would then remove every workspace.
 */
export class Leftovers {
  readonly #services: LeftoverServices;
  readonly #marks: string;
  readonly #inHand = new Set<string>();

  constructor(services: LeftoverServices) {
    this.#services = services;
    this.#marks = join(services.dataDir, "unfinished");
  }

  /** Runs work during which a workspace has files and no live row. Unless it succeeds, the mark stays. */
  async during<Result>({ id, spec }: Pick<WorkspaceRow, "id" | "spec">, work: () => Promise<Result>): Promise<Result> {
    const mark = join(this.#marks, id);
    this.#inHand.add(id);
    try {
      // A full disk must not keep anyone from deleting a workspace.
      await mkdir(this.#marks, { recursive: true })
        .then(() => writeFile(mark, spec.backend ?? ""))
        .catch(() => {});
      const result = await work();
      await rm(mark, { force: true }).catch(() => {});
      return result;
    } finally {
      this.#inHand.delete(id);
    }
  }

  async remove(): Promise<void> {
    const { store, containers } = this.#services;
    for (const id of await readdir(this.#marks).catch(() => [])) {
      const mark = join(this.#marks, id);
      const stats = this.#inHand.has(id) ? undefined : await stat(mark).catch(() => undefined);
      if (!stats || (store.shared && Date.now() - stats.mtimeMs < ABANDONED_AFTER_MS)) continue;
      if (!(await store.workspaces.first({ id, removedAt: null }))) {
        await containers.destroy(id, { backend: BackendName.safeParse(await readFile(mark, "utf8")).data });
      }
      await rm(mark, { force: true });
    }
  }
}
