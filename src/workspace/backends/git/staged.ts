import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { lstat, open, readdir, realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative } from "node:path";
import { type Gitlinks, gitlinksIn, MAX_GITLINKS } from "./index-file.ts";
import { hashBytesOf, isPlainConfig } from "./plain-config.ts";

const MAX_CONFIG_BYTES = 2 ** 20;
const MAX_INDEX_BYTES = 2 ** 26;

/** What `git status` would come to by way of an index. */
export interface Staged {
  /** The `.git` of a staged repository, or an index that cannot be read to its end. */
  readonly path: string;
  /** Differs once the path leads elsewhere. */
  readonly identity: string;
  /** Absent for an index, and where it is unclear what git would find. */
  readonly repository?: Repository;
  /** It has no hook, and its configuration names no program. */
  readonly isPlain: boolean;
}

interface Repository {
  readonly checkout: string;
  readonly own: string;
  /** Has the hooks and the configuration. It is `own`, except for a linked worktree. */
  readonly common: string;
}

/** `git status` runs git in each repository that is staged, and so obeys that one's hooks and configuration. */
export class StagedRepositories {
  #indexes = new Map<string, Gitlinks>();

  /** Everything that is staged in these checkouts, at any depth. An index that seems unchanged is not read again. */
  async below(checkouts: readonly string[]): Promise<Staged[]> {
    const [found, indexes] = [[] as Staged[], new Map<string, Gitlinks>()];
    const queue = (await Promise.all(checkouts.map((path) => locate(path).catch(() => undefined)))).flatMap(
      (repository) => repository ?? [],
    );
    let room = MAX_GITLINKS;
    for (const repository of queue) {
      const index = join(repository.own, "index");
      const { paths, isComplete } = await this.#gitlinks(index, repository, indexes).catch(() => UNREADABLE);
      if (!isComplete || paths.length > room) found.push({ path: index, identity: index, isPlain: false });
      for (const name of paths.slice(0, room)) {
        room -= 1;
        if (!(await isRealDirectory(repository.checkout, name))) continue;
        const checkout = join(repository.checkout, name);
        const path = join(checkout, ".git");
        try {
          const nested = await locate(checkout);
          if (!nested) continue;
          const identity = JSON.stringify(nested);
          found.push({ path, identity, repository: nested, isPlain: await isPlain(nested) });
          queue.push(nested);
        } catch {
          found.push({ path, identity: path, isPlain: false });
        }
      }
    }
    this.#indexes = indexes;
    return found;
  }

  async #gitlinks(index: string, { common }: Repository, seen: Map<string, Gitlinks>): Promise<Gitlinks> {
    const stats = await stat(index, { bigint: true }).catch(unlessAbsent);
    if (!stats) return { paths: [], isComplete: true };
    const version = [index, stats.ino, stats.size, stats.ctimeNs].join();
    const gitlinks =
      this.#indexes.get(version) ??
      gitlinksIn(
        await read(index, MAX_INDEX_BYTES),
        hashBytesOf((await read(join(common, "config"))).toString("latin1")),
      );
    seen.set(version, gitlinks);
    return gitlinks;
  }
}

const UNREADABLE: Gitlinks = { paths: [], isComplete: false };

/** Finds the directories that git would. It rejects where it cannot be sure of them. */
async function locate(checkout: string): Promise<Repository | undefined> {
  const dotGit = join(checkout, ".git");
  const stats = await stat(dotGit).catch(unlessAbsent);
  const own = stats && (await follow(checkout, stats.isFile() ? await readPointer(dotGit, "gitdir: ") : ".git"));
  const common = own && (await follow(own, await readPointer(join(own, "commondir"))));
  return own && common ? { checkout, own, common } : undefined;
}

/** Joined as text, since `..` after a link is the kernel's to resolve. */
function follow(base: string, path: string): Promise<string | undefined> {
  return realpath(isAbsolute(path) ? path : `${base}/${path}`, "buffer").then(textOf, unlessAbsent);
}

async function readPointer(file: string, prefix = ""): Promise<string> {
  const text = textOf(await read(file));
  return text.slice(prefix.length).replace(/(?<![\r\n])[\r\n]+$/, "");
}

async function isPlain({ checkout, own, common }: Repository): Promise<boolean> {
  const hooks = (await readdir(join(common, "hooks")).catch(unlessAbsent)) ?? [];
  const configs = await Promise.all([read(join(common, "config")), read(join(own, "config.worktree"))]);
  const isCheckout = (path: string): boolean => path === relative(own, checkout);
  return (
    hooks.every((name) => name.endsWith(".sample")) &&
    configs.every((bytes) => isPlainConfig(textOf(bytes), isCheckout))
  );
}

/** Git enters no repository through a link. */
async function isRealDirectory(base: string, name: string): Promise<boolean> {
  let path = base;
  for (const part of name.split("/")) {
    path = join(path, part);
    if (!(await lstat(path).catch(() => undefined))?.isDirectory()) return false;
  }
  return true;
}

/** A missing file reads as empty. A pipe that is swapped in must not hold a thread. */
async function read(path: string, maxBytes = MAX_CONFIG_BYTES): Promise<Buffer> {
  const found = await stat(path).catch(unlessAbsent);
  if (!found) return Buffer.alloc(0);
  if (!found.isFile()) throw new RangeError(`${path} is no file.`);
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const { size } = await file.stat();
    if (size > maxBytes) throw new RangeError(`${path} is too large.`);
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(size), 0, size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

function textOf(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw new RangeError("Expected UTF-8.");
  return bytes.toString();
}

function unlessAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
}
