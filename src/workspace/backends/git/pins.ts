import type { Stats } from "node:fs";
import { lchown, lstat, mkdir, readdir, readFile, readlink, realpath, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve } from "node:path";
import { Failure } from "../../../port/errors.ts";
import { namedPaths, outerHookPaths } from "./named-paths.ts";
import { type Staged, StagedRepositories } from "./staged.ts";

/** A path in the project that is mounted onto itself, so that it can be neither renamed nor replaced. */
export interface Pin {
  readonly path: string;
  readonly writable: boolean;
}

/** What in a project would make the user's own git run a program on the host. Paths start at the project. */
export interface GitSurvey {
  readonly pins: Pin[];
  /** Files that would give git other hooks or another configuration. They do not exist, so no mount can hold them. */
  readonly forbidden: string[];
  /** The outermost repositories, as absolute paths. */
  readonly checkouts: string[];
  /** What is staged in them. */
  readonly staged: Staged[];
}

const REDIRECTS = ["commondir", "config.worktree"];
const MAX_POINTER_BYTES = 2 ** 20;
const MAX_NAMED_PATHS = 1000;

/** Finds the project's repository with its worktrees and submodules, or else the repositories just below it. */
export async function surveyGit(root: string): Promise<GitSurvey> {
  const survey = new Survey(root, await outerHookPaths(root));
  const add = async (path: string): Promise<void> => {
    if (await survey.checkout(path)) survey.checkouts.push(join(root, path));
  };
  const [stagedInRoot] = await Promise.all([new StagedRepositories().below([root]), add("")]);
  if (survey.checkouts.length > 0) {
    survey.staged.push(...stagedInRoot);
  } else {
    await Promise.all((await survey.directories("")).filter((name) => name !== ".git").map(add));
    survey.staged.push(...(await new StagedRepositories().below(survey.checkouts)));
  }
  // Not every staged repository is listed in `.gitmodules`.
  for (const { repository } of survey.staged)
    if (repository) await survey.checkout(relative(root, repository.checkout));
  return survey;
}

/** An agent may have written any of these files. So no link is followed, and what they say can only add protection. */
class Survey implements GitSurvey {
  readonly pins: Pin[] = [];
  readonly forbidden: string[] = [];
  readonly checkouts: string[] = [];
  readonly staged: Staged[] = [];
  readonly #root: string;
  readonly #outerHooks: readonly string[];
  readonly #seen = new Set<string>();
  #namedPaths = 0;

  constructor(root: string, outerHooks: readonly string[]) {
    this.#root = root;
    this.#outerHooks = outerHooks;
  }

  /** Returns whether there is a repository at `path`. */
  async checkout(path: string): Promise<boolean> {
    const dotGit = join(path, ".git");
    const stats = await this.#stat(dotGit);
    if (!stats || this.#seen.has(dotGit)) return false;
    if (stats.isSymbolicLink() && path === "")
      throw this.#unprotectable(dotGit, 'Replace it with a file that says "gitdir: PATH".');
    if (stats.isFile()) {
      this.#seen.add(dotGit);
      this.pins.push({ path: dotGit, writable: false });
      const [target] = await this.#pointers(dotGit, /^gitdir: (.+)$/gm, path);
      await this.#hooksInProject(path, target && (await this.#gitDirectory(target)) ? [target] : []);
    } else if (!stats.isDirectory()) {
      return false;
    } else if (await this.#gitDirectory(dotGit)) {
      await this.#hooksInProject(path, [dotGit]);
    } else {
      this.pins.push({ path: dotGit, writable: false });
      return false;
    }
    for (const submodule of await this.#pointers(join(path, ".gitmodules"), /^\s*path\s*=\s*"?(.+?)"?\s*$/gm, path)) {
      await this.checkout(submodule);
    }
    return true;
  }

  async directories(path: string): Promise<string[]> {
    if (!(await this.#stat(path))?.isDirectory()) return [];
    const entries = await readdir(join(this.#root, path), { withFileTypes: true }).catch(() => []);
    return entries.filter((entry) => entry.isDirectory()).map((entry) => join(path, entry.name));
  }

  async #gitDirectory(path: string): Promise<boolean> {
    if (this.#seen.has(path)) return true;
    const stats = await this.#stat(path);
    if (!stats?.isDirectory() || !(await this.#stat(join(path, "HEAD")))) return false;
    this.#seen.add(path);
    // A linked worktree takes its hooks and configuration from the repository that its `commondir` names.
    const linked = await this.#stat(join(path, "commondir"));
    if (!linked) await this.#complete(path, stats);
    const names = linked ? REDIRECTS : ["hooks", "config", ...REDIRECTS];
    const files = await Promise.all(names.map(async (name) => ({ name, stats: await this.#stat(join(path, name)) })));
    // A link cannot be pinned, so the directory that holds one is read-only as a whole.
    const writable = !files.some((file) => file.stats?.isSymbolicLink());
    this.pins.push({ path, writable });
    if (!writable) return true;
    for (const file of files) {
      if (file.stats) this.pins.push({ path: join(path, file.name), writable: false });
      else this.forbidden.push(join(path, file.name));
    }
    await Promise.all(["modules", "worktrees"].map((name) => this.#gitDirectoriesBelow(join(path, name))));
    return true;
  }

  async #gitDirectoriesBelow(path: string): Promise<void> {
    for (const child of await this.directories(path)) {
      if (!(await this.#gitDirectory(child))) await this.#gitDirectoriesBelow(child);
    }
  }

  /** Hooks and configuration that a repository keeps among the project's files, as Husky does. */
  async #hooksInProject(checkout: string, gitDirectories: readonly string[]): Promise<void> {
    const hooks = [...this.#outerHooks];
    const configs = new Set(gitDirectories.flatMap((path) => [join(path, "config"), join(path, "config.worktree")]));
    for (const config of configs) {
      const named = namedPaths(await this.#read(config));
      hooks.push(...named.hooks);
      for (const include of named.includes) {
        const path = await this.#freeze(dirname(config), include, checkout);
        if (path) configs.add(path);
      }
    }
    const directories = await Promise.all(hooks.map((named) => this.#freeze(checkout, named, checkout)));
    for (const directory of [...gitDirectories.map((path) => join(path, "hooks")), ...directories]) {
      if (directory) await this.#freezeLinked(directory, checkout);
    }
  }

  /** A hook is often a link to a script in the project. */
  async #freezeLinked(directory: string, checkout: string): Promise<void> {
    if (!(await this.#stat(directory))?.isDirectory()) return;
    for (const entry of await readdir(join(this.#root, directory), { withFileTypes: true })) {
      if (!entry.isSymbolicLink()) continue;
      await this.#freeze(directory, await readlink(join(this.#root, directory, entry.name)), checkout);
    }
  }

  /** Makes what git would find at a path unchangeable. Returns that path if it exists and is in the project. */
  async #freeze(base: string, named: string, checkout: string): Promise<string | undefined> {
    const absolute = resolve(this.#root, base, named);
    if (!absolute.startsWith(`${this.#root}/`)) return undefined;
    if (++this.#namedPaths > MAX_NAMED_PATHS) {
      const problem = `git's configuration names over ${MAX_NAMED_PATHS} hooks and includes in ${this.#root}.`;
      throw new Failure("workspace_unavailable", `The workspace cannot be protected: ${problem}`);
    }
    let path = "";
    for (const name of relative(this.#root, absolute).split("/")) {
      path = join(path, name);
      const stats = await this.#stat(path);
      if (stats?.isSymbolicLink()) throw this.#unprotectable(path, "Give git the path that it leads to.");
      if (stats?.isDirectory()) continue;
      if (stats) break;
      // What is forbidden gets renamed, so a repository that an agent made may forbid only paths of its own.
      if (checkout === "" || path.startsWith(`${checkout}/`)) this.forbidden.push(path);
      return undefined;
    }
    this.pins.push({ path, writable: false });
    return path;
  }

  #unprotectable(link: string, remedy: string): Failure {
    const problem = `${join(this.#root, link)} is a symbolic link, which cannot be protected from the agent.`;
    return new Failure("workspace_unavailable", `${problem} ${remedy}`);
  }

  /** Makes the empty hooks and configuration that a repository may lack, so that they can be pinned. */
  async #complete(path: string, { uid, gid }: Stats): Promise<void> {
    const [hooks, config] = [join(this.#root, path, "hooks"), join(this.#root, path, "config")];
    await Promise.allSettled([
      mkdir(hooks).then(() => lchown(hooks, uid, gid)),
      writeFile(config, "", { flag: "wx" }).then(() => lchown(config, uid, gid)),
    ]);
  }

  /** The paths that a file names, where they lie in the project and lead through no link. */
  async #pointers(file: string, pattern: RegExp, base: string): Promise<string[]> {
    const found: string[] = [];
    for (const [, named = ""] of (await this.#read(file)).matchAll(pattern)) {
      const path = resolve(this.#root, base, named);
      if (!path.startsWith(`${this.#root}/`)) continue;
      if ((await realpath(path).catch(() => undefined)) === path) found.push(relative(this.#root, path));
    }
    return found;
  }

  async #read(file: string): Promise<string> {
    const stats = await this.#stat(file);
    return stats?.isFile() && stats.size <= MAX_POINTER_BYTES ? readFile(join(this.#root, file), "utf8") : "";
  }

  #stat(path: string): Promise<Stats | undefined> {
    return lstat(join(this.#root, path)).catch(() => undefined);
  }
}
