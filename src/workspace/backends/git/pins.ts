import type { Stats } from "node:fs";
import { lchown, lstat, mkdir, readdir, readFile, realpath, writeFile } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { Failure } from "../../../port/errors.ts";

/** A path in the project that is mounted onto itself, so that it can be neither renamed nor replaced. */
export interface Pin {
  readonly path: string;
  readonly writable: boolean;
}

/** What in a project would make the user's own git run a program on the host. Paths start at the project. */
export interface GitSurvey {
  readonly pins: Pin[];
  /** Files that would point git at another configuration. They do not exist, so no mount can hold them. */
  readonly forbidden: string[];
}

const REDIRECTS = ["commondir", "config.worktree"];
const MAX_POINTER_BYTES = 2 ** 20;

/** Finds the project's repository with its worktrees and submodules, or else the repositories just below it. */
export async function surveyGit(root: string): Promise<GitSurvey> {
  const survey = new Survey(root);
  if (!(await survey.checkout(""))) {
    const children = (await survey.directories("")).filter((name) => name !== ".git");
    await Promise.all(children.map((child) => survey.checkout(child)));
  }
  return survey;
}

/** An agent may have written any of these files. So no link is followed, and what they say can only add protection. */
class Survey implements GitSurvey {
  readonly pins: Pin[] = [];
  readonly forbidden: string[] = [];
  readonly #root: string;
  readonly #seen = new Set<string>();

  constructor(root: string) {
    this.#root = root;
  }

  /** Returns whether there is a repository at `path`. */
  async checkout(path: string): Promise<boolean> {
    const dotGit = join(path, ".git");
    const stats = await this.#stat(dotGit);
    if (!stats || this.#seen.has(dotGit)) return false;
    if (stats.isSymbolicLink() && path === "") {
      const problem = `${join(this.#root, dotGit)} is a symbolic link, which cannot be protected from the agent.`;
      throw new Failure("workspace_unavailable", `${problem} Replace it with a file that says "gitdir: PATH".`);
    }
    if (stats.isFile()) {
      this.#seen.add(dotGit);
      this.pins.push({ path: dotGit, writable: false });
      for (const target of await this.#pointers(dotGit, /^gitdir: (.+)$/gm, path)) await this.#gitDirectory(target);
    } else if (!stats.isDirectory()) {
      return false;
    } else if (!(await this.#gitDirectory(dotGit))) {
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
    const stats = await this.#stat(file);
    if (!stats?.isFile() || stats.size > MAX_POINTER_BYTES) return [];
    const found: string[] = [];
    for (const [, named = ""] of (await readFile(join(this.#root, file), "utf8")).matchAll(pattern)) {
      const path = resolve(this.#root, base, named);
      if (!path.startsWith(`${this.#root}/`)) continue;
      if ((await realpath(path).catch(() => undefined)) === path) found.push(relative(this.#root, path));
    }
    return found;
  }

  #stat(path: string): Promise<Stats | undefined> {
    return lstat(join(this.#root, path)).catch(() => undefined);
  }
}
