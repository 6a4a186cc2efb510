import { type FSWatcher, lstatSync, mkdirSync, rmdirSync, watch } from "node:fs";
import { chmod, lchown, lstat, rename } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { deferred } from "../../../port/deferred.ts";
import { Failure } from "../../../port/errors.ts";
import type { Container, ContainerPlan } from "../backend.ts";
import type { Storage } from "../storage.ts";
import { type Pin, surveyGit } from "./pins.ts";
import { type StagingWatch, watchStaging } from "./staging-watch.ts";

interface GitGuard {
  readonly pins: readonly Pin[];
  /** Resolves if the pins no longer suffice. */
  readonly breached: Promise<Failure>;
  release(): Promise<void>;
}

/** How many running workspaces each directory has. The last one to stop removes the placeholder. */
const users = new Map<string, number>();

/** Starts a container in which an agent cannot change the hooks or the configuration that the user's own git runs. */
export async function withGitGuard(
  plan: ContainerPlan,
  storage: Storage,
  start: (pins: readonly Pin[]) => Promise<Container>,
): Promise<Container> {
  // No git runs on the host in a project that Drover keeps itself.
  if (plan.spec.directory === undefined) return start([]);
  const guard = await guardGit(storage);
  const container = await start(guard.pins).catch(async (error) => {
    await guard.release();
    throw error;
  });
  void guard.breached.then(container.stop);
  return { ...container, ended: container.ended.finally(guard.release) };
}

async function guardGit({ root, owner }: Storage): Promise<GitGuard> {
  const dotGit = join(root, ".git");
  const watchers: FSWatcher[] = [];
  const forbidden: string[] = [];
  let staging: StagingWatch | undefined;
  const release = async (): Promise<void> => {
    for (const watcher of watchers) watcher.close();
    const others = (users.get(root) ?? 1) - 1;
    if (others > 0) users.set(root, others);
    else if (users.delete(root)) succeeds(() => rmdirSync(dotGit));
    await Promise.allSettled(forbidden.map(setAside));
    await staging?.end(setAside);
  };

  users.set(root, (users.get(root) ?? 0) + 1);
  try {
    // Only what exists can be pinned. Git passes over an empty `.git`, and `rmdir` removes no other kind.
    if (succeeds(() => mkdirSync(dotGit))) await lchown(dotGit, owner.uid, owner.gid);
    const survey = await surveyGit(root);
    forbidden.push(...survey.forbidden.map((path) => join(root, path)));
    const breach = deferred<Failure>();
    const stopFor = (cause: string) => () =>
      breach.resolve(new Failure("workspace_unavailable", `The workspace was stopped, because ${cause}.`));
    for (const path of forbidden) {
      watchers.push(onReplaced(path, stopFor(`${path} appeared, which could make git run a program on the host`)));
    }
    // Linux drops a mount when another namespace replaces the file under it, as `git config` on the host does.
    for (const path of survey.pins.map((pin) => join(root, pin.path))) {
      watchers.push(onReplaced(path, stopFor(`${path} was replaced on the host. It starts again on its next use`)));
    }
    staging = watchStaging(root, survey, (path) =>
      stopFor(`what is staged could make git run a program on the host, by way of ${path}`)(),
    );
    return { pins: survey.pins, breached: breach.promise, release };
  } catch (error) {
    await release();
    throw error;
  }
}

/** Not deleted, because the user's own git may have written it. */
async function setAside(path: string): Promise<void> {
  const move = (): Promise<void> => rename(path, `${path}.set-aside-${Date.now()}`);
  await move().catch(async (error: NodeJS.ErrnoException) => {
    const parent = await lstat(dirname(path));
    if (error.code !== "EACCES" || !parent.isDirectory()) throw error;
    // The agent has made the directory read-only.
    await chmod(dirname(path), parent.mode | 0o700);
    await move();
  });
}

function onReplaced(path: string, listener: () => void): FSWatcher {
  const before = inodeOf(path);
  return watch(dirname(path), { persistent: false }, (_event, name) => {
    if (name === basename(path) && inodeOf(path) !== before) listener();
  }).on("error", listener);
}

function inodeOf(path: string): bigint | undefined {
  try {
    return lstatSync(path, { bigint: true }).ino;
  } catch {
    return undefined;
  }
}

function succeeds(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}
