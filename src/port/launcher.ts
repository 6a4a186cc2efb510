import { Failure } from "./errors.ts";

/** A CLI that Drover installs from npm and makes visible in workspaces. */
export interface Dependency {
  readonly id: string;
  /** The executable's name, as it would stand on `PATH`. */
  readonly command: string;
  /** The pinned version. Another one still runs, with a warning. */
  readonly version: string;
  /** Install it on first use, and wait for that: for a package that the user names, which `drover setup` cannot know. */
  readonly installOnDemand?: boolean;
  packageFor(platform: Platform): DependencyPackage;
}

export interface Platform {
  readonly os: "linux" | "darwin";
  readonly arch: "x64" | "arm64";
}

export interface DependencyPackage {
  /** As `npm install` takes it. Install scripts never run. */
  readonly spec: string;
  /**
   * The executable's path inside the package; a Node script will do. One that ends in `.br` is unpacked with Brotli.
   * Default: the package's `bin` entry for the dependency's `command`.
   */
  readonly executable?: string;
}

/** One copy of a CLI, as the workspace sees it. */
export interface Launcher {
  readonly path: string;
  /** Absent until known: a copy that Drover did not install shows its version in the handshake. */
  readonly version?: string;
  readonly source: "managed" | "toolkit" | "path";
}

export interface LauncherResolver {
  /** Picks the managed copy, then the image's toolkit, then `PATH`. It installs only an `installOnDemand` one. */
  resolve(dependency: Dependency): Promise<Launcher>;
  /** Takes the version that the CLI reported in its handshake. */
  observeVersion(dependency: Dependency, version: string): void;
}

export class DependencyMissing extends Failure {
  constructor(dependency: Dependency, installTaskId?: string) {
    const remedy = installTaskId
      ? `It is being installed: follow task ${installTaskId}, then try again.`
      : `Run "drover setup ${dependency.id}".`;
    super("dependency_missing", `The ${dependency.command} CLI is not installed. ${remedy}`, {
      details: { dependencyId: dependency.id, installTaskId },
    });
  }
}
