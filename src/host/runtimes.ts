import { z } from "zod";
import type { Driver } from "../port/driver.ts";
import { DroverError, Failure } from "../port/errors.ts";
import { CAPABILITY_NAMES, type Registry } from "../port/registry.ts";
import type { RuntimeRecord } from "../resources/runtime.ts";
import type { Installer, InstallTask } from "../workspace/installer.ts";

/** What each runtime can do, straight from its driver, and the installs of their CLIs. */
export class Runtimes {
  readonly #registry: Registry;
  readonly #installer: Installer;

  constructor({ registry, installer }: { registry: Registry; installer: Installer }) {
    this.#registry = registry;
    this.#installer = installer;
  }

  list(): Promise<RuntimeRecord[]> {
    return Promise.all(this.#registry.all().map((driver) => this.#present(driver)));
  }

  install(runtime: string): InstallTask {
    const { dependency } = this.#registry.driver(runtime).caps;
    if (dependency) return this.#installer.install(dependency);
    throw new Failure("unsupported", `The ${runtime} runtime has no CLI to install.`);
  }

  task(id: string): InstallTask {
    const task = this.#installer.task(id);
    if (task) return task;
    throw new DroverError("not_found", `There is no install task "${id}".`);
  }

  async #present(driver: Driver): Promise<RuntimeRecord> {
    const { dependency, needsCredential = false } = driver.caps;
    const menu = driver.modes?.menu;
    return {
      id: driver.runtime,
      title: driver.title,
      capabilities: CAPABILITY_NAMES.filter((name) => driver[name]),
      needsCredential,
      permissionModes: typeof menu === "object" ? menu : undefined,
      cli: dependency && {
        command: dependency.command,
        version: dependency.version,
        installed: (await this.#installer.installed(dependency)) !== undefined,
      },
      settings: driver.settings && z.toJSONSchema(driver.settings, { io: "input", unrepresentable: "any" }),
    };
  }
}
