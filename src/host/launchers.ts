import { hasCode } from "../port/errors.ts";
import { DependencyMissing, type LauncherResolver } from "../port/launcher.ts";
import type { Installer } from "../workspace/installer.ts";
import type { RunningWorkspace } from "../workspace/manager.ts";

export interface InstallServices {
  readonly installer: Installer;
  readonly installMissing: boolean;
}

/** A missing CLI starts its own install. The caller is told which task to follow, and does not wait for a download. */
export function launchersOf(
  { launchers, platform }: RunningWorkspace,
  { installer, installMissing }: InstallServices,
): LauncherResolver {
  if (!installMissing) return launchers;
  return {
    observeVersion: (dependency, version) => launchers.observeVersion(dependency, version),
    resolve: (dependency) =>
      launchers.resolve(dependency).catch((error: unknown) => {
        if (!hasCode(error, "dependency_missing")) throw error;
        throw new DependencyMissing(dependency, installer.install(dependency, platform).id);
      }),
  };
}
