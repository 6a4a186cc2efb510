import { randomBytes } from "node:crypto";
import { z } from "zod";
import { deferred } from "../../port/deferred.ts";
import { ErrorInfo, Failure, messageOf } from "../../port/errors.ts";
import type { Dependency } from "../../port/launcher.ts";

export const InstallProgress = z.object({
  id: z.string(),
  dependencyId: z.string(),
  version: z.string(),
  status: z.enum(["running", "completed", "failed"]),
  message: z.string().describe("The step that it is at, for people."),
  error: ErrorInfo.optional(),
});
export type InstallProgress = z.infer<typeof InstallProgress>;

/** One install, which any number of callers can follow. */
export class InstallTask {
  readonly id = `inst_${randomBytes(8).toString("hex")}`;
  readonly dependencyId: string;
  /** Rejects with `install_failed`. Nobody has to await it. */
  readonly done: Promise<void>;
  #state: InstallProgress;
  #changed = deferred();

  constructor({ id, command, version }: Dependency, work: (report: (message: string) => void) => Promise<void>) {
    this.dependencyId = id;
    this.#state = { id: this.id, dependencyId: id, version, status: "running", message: "Starting" };
    this.done = work((message) => this.#update({ message })).then(
      () => this.#update({ status: "completed", message: "Installed" }),
      (cause) => {
        const failure = new Failure("install_failed", `Cannot install ${command} ${version}: ${messageOf(cause)}`, {
          cause,
        });
        this.#update({ status: "failed", message: failure.message, error: failure.toJSON() });
        throw failure;
      },
    );
    this.done.catch(() => {});
  }

  snapshot(): InstallProgress {
    return this.#state;
  }

  /** The present state, then each later one up to the last. A slow reader skips those in between. */
  get progress(): AsyncIterable<InstallProgress> {
    return this.#follow();
  }

  async *#follow(): AsyncGenerator<InstallProgress> {
    for (;;) {
      const [state, changed] = [this.#state, this.#changed.promise];
      yield state;
      if (state.status !== "running") return;
      await changed;
    }
  }

  #update(change: Partial<InstallProgress>): void {
    this.#state = { ...this.#state, ...change };
    this.#changed.resolve();
    this.#changed = deferred();
  }
}
