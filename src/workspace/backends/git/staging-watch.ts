import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isWithin } from "../mounts.ts";
import type { GitSurvey } from "./pins.ts";
import { type Staged, StagedRepositories } from "./staged.ts";

/** It polls, because a watch misses a write through a hard link or a mapping. */
const POLL_MS = 250;

export interface StagingWatch {
  /** For when the workspace has ended. It looks once more, until nothing is left that it can set aside. */
  end(setAside: (path: string) => Promise<void>): Promise<void>;
}

/** Reports the first thing that is staged from now on and could have `git status` run a program. */
export function watchStaging(root: string, survey: GitSurvey, onDanger: (path: string) => void): StagingWatch {
  const pinned = new Set(survey.pins.map(({ path }) => join(root, path)));
  // The last stop left nothing of an agent's that is not plain, and only the user can change what is pinned.
  const isUsers = ({ isPlain, repository }: Staged): boolean =>
    !isPlain ||
    (repository !== undefined && pinned.has(repository.own) && pinned.has(join(repository.common, "config")));
  const users = new Set(survey.staged.filter(isUsers).map(({ identity }) => identity));
  const dangers = async (repositories: StagedRepositories): Promise<string[]> =>
    (await repositories.below(survey.checkouts))
      .filter(({ path, identity, isPlain }) => !isPlain && !users.has(identity) && isWithin(path, root))
      .map(({ path }) => path);

  const ended = new AbortController();
  const poll = async (): Promise<void> => {
    for (const repositories = new StagedRepositories(); survey.checkouts.length > 0; ) {
      await sleep(POLL_MS, undefined, { ref: false, signal: ended.signal });
      const [path] = await dangers(repositories);
      if (path) return onDanger(path);
    }
  };
  // It rejects at the end.
  poll().catch(() => {});

  return {
    async end(setAside): Promise<void> {
      ended.abort();
      for (let hasMoved = true; hasMoved; ) {
        const outcomes = await Promise.allSettled((await dangers(new StagedRepositories())).map(setAside));
        hasMoved = outcomes.some(({ status }) => status === "fulfilled");
      }
    },
  };
}
