import { createHash } from "node:crypto";
import { mkdir, mkdtemp, readdir, readlink, realpath, rename, stat, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Dependency, Platform } from "../port/launcher.ts";
import type { Logger } from "../port/log.ts";
import { hostPlatform } from "./backends/layout.ts";
import { makeReadable, removeTree } from "./backends/storage.ts";
import { installPackage } from "./install/npm.ts";
import { InstallTask } from "./install/task.ts";

export { InstallProgress, InstallTask } from "./install/task.ts";

/** In each install, a link to its executable. */
const ENTRY = "executable";
const ABANDONED_AFTER_MS = 6 * 3_600_000;
const REMEMBERED_TASKS = 100;

/**
 * Installs CLIs into a cache that every workspace mounts. An install is built aside and renamed into place, so it is
 * whole or absent, and of two that race the first wins. That needs no lock.
 */
export class Installer {
  readonly cacheDir: string;
  readonly installsDir: string;
  readonly #log: Logger;
  readonly #tasks = new Map<string, InstallTask>();
  readonly #running = new Map<string, InstallTask>();
  readonly #closing = new AbortController();

  constructor({ cacheDir, log }: { readonly cacheDir?: string; readonly log: Logger }) {
    this.cacheDir = resolve(cacheDir ?? join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "drover"));
    this.installsDir = join(this.cacheDir, "installs");
    this.#log = log;
  }

  /** Starts an install or joins the one that runs. `platform` is the workspace's, which for docker is not the host's. */
  install(dependency: Dependency, platform: Platform = hostPlatform): InstallTask {
    const target = this.#directoryOf(dependency, platform);
    const running = this.#running.get(target);
    if (running) return running;
    const task = new InstallTask(dependency, (report) =>
      this.#install(dependency, platform, report).finally(() => this.#running.delete(target)),
    );
    this.#running.set(target, task);
    this.#tasks.set(task.id, task);
    for (const id of [...this.#tasks.keys()].slice(0, -REMEMBERED_TASKS)) this.#tasks.delete(id);
    return task;
  }

  task(id: string): InstallTask | undefined {
    return this.#tasks.get(id);
  }

  running(dependency: Dependency, platform: Platform = hostPlatform): InstallTask | undefined {
    return this.#running.get(this.#directoryOf(dependency, platform));
  }

  /** The executable's path on the host. */
  async installed(dependency: Dependency, platform: Platform = hostPlatform): Promise<string | undefined> {
    const directory = this.#directoryOf(dependency, platform);
    try {
      const path = join(directory, await readlink(join(directory, ENTRY)));
      return (await stat(path)).isFile() ? path : undefined;
    } catch {
      return undefined;
    }
  }

  /** Cuts short the installs that are running. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled([...this.#running.values()].map((task) => task.done));
  }

  async #install(dependency: Dependency, platform: Platform, report: (message: string) => void): Promise<void> {
    if (await this.installed(dependency, platform)) return;
    const target = this.#directoryOf(dependency, platform);
    const directory = await this.#stage();
    try {
      const executable = await installPackage({
        dependency,
        platform,
        directory,
        report,
        signal: this.#closing.signal,
      });
      await symlink(executable, join(directory, ENTRY));
      await makeReadable(this.installsDir);
      await rename(directory, target).catch(async () => {
        if (await this.installed(dependency, platform)) return;
        // What stands in the way has lost its executable, as to a tool that cleans caches.
        await removeTree(target);
        await rename(directory, target);
      });
      this.#log.info({ dependencyId: dependency.id, version: dependency.version }, "installed a CLI");
    } finally {
      await removeTree(directory);
    }
  }

  /** Makes a directory to build in, and clears away those of installs that were cut short. */
  async #stage(): Promise<string> {
    const staging = join(this.cacheDir, "staging");
    await mkdir(staging, { recursive: true });
    for (const path of (await readdir(staging)).map((name) => join(staging, name))) {
      const touched = (await stat(path).catch(() => undefined))?.mtimeMs ?? Date.now();
      if (Date.now() - touched > ABANDONED_AFTER_MS) await removeTree(path);
    }
    return realpath(await mkdtemp(join(staging, "install-")));
  }

  #directoryOf(dependency: Dependency, platform: Platform): string {
    const { spec, executable } = dependency.packageFor(platform);
    const identity = JSON.stringify([spec, executable ?? dependency.command, platform.os, platform.arch]);
    const digest = createHash("sha256").update(identity).digest("hex").slice(0, 12);
    return join(this.installsDir, `${dependency.id}-${dependency.version}-${digest}`.replace(/[^\w.-]/g, "_"));
  }
}
