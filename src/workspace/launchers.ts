import { join, posix, relative } from "node:path";
import { type Dependency, DependencyMissing, type Launcher, type LauncherResolver } from "../port/launcher.ts";
import type { Logger } from "../port/log.ts";
import type { Container } from "./backends/backend.ts";
import { INSIDE } from "./backends/layout.ts";
import type { Installer } from "./installer.ts";
import type { Link } from "./link/link.ts";

interface Parts {
  readonly container: Container;
  readonly link: Link;
  readonly installer: Installer;
  readonly log: Logger;
}

/** Finds the CLIs of one running workspace. */
export class Launchers implements LauncherResolver {
  readonly #parts: Parts;
  /** Only a managed copy is remembered: any other gives way as soon as one is installed. */
  readonly #managed = new Map<string, Launcher>();
  readonly #observed = new Map<string, string>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async resolve(dependency: Dependency): Promise<Launcher> {
    const known = this.#managed.get(keyOf(dependency));
    if (known) return known;
    const { container, installer } = this.#parts;
    if (dependency.installOnDemand && !(await installer.installed(dependency, container.platform))) {
      await installer.install(dependency, container.platform).done;
    }
    const launcher =
      (await this.#findManaged(dependency)) ??
      (await this.#find(dependency, "toolkit", [INSIDE.toolkit])) ??
      (await this.#find(dependency, "path", container.env.PATH.split(":")));
    if (!launcher) throw new DependencyMissing(dependency, installer.running(dependency, container.platform)?.id);
    return launcher;
  }

  observeVersion(dependency: Dependency, version: string): void {
    if (this.#observed.get(keyOf(dependency)) === version) return;
    this.#observed.set(keyOf(dependency), version);
    if (version === dependency.version) return;
    this.#parts.log.warn(
      { dependencyId: dependency.id, version, pinned: dependency.version },
      `This is not the tested version of ${dependency.command}. "drover setup ${dependency.id}" installs that one.`,
    );
  }

  async #findManaged(dependency: Dependency): Promise<Launcher | undefined> {
    const { container, installer } = this.#parts;
    const executable = await installer.installed(dependency, container.platform);
    if (!executable) return undefined;
    const [install = "", ...inside] = relative(installer.installsDir, executable).split("/");
    await container.supply?.(join(installer.installsDir, install));
    const path = posix.join(container.paths.installs, install, ...inside);
    const launcher: Launcher = { path, version: dependency.version, source: "managed" };
    this.#managed.set(keyOf(dependency), launcher);
    return launcher;
  }

  async #find(
    dependency: Dependency,
    source: Launcher["source"],
    directories: string[],
  ): Promise<Launcher | undefined> {
    const path = await this.#parts.link.call("which", { command: dependency.command, directories });
    return path === null ? undefined : { path, source, version: this.#observed.get(keyOf(dependency)) };
  }
}

function keyOf({ id, version }: Dependency): string {
  return `${id}@${version}`;
}
