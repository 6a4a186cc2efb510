import { demoScriptings, withBuiltinDrivers } from "../builtin-drivers.ts";
import { droverOptions, type Flags, loadConfig } from "../config/load.ts";
import { Failure } from "../port/errors.ts";
import type { Dependency, Platform } from "../port/launcher.ts";
import { silentLogger } from "../port/log.ts";
import { Registry } from "../port/registry.ts";
import {
  type BackendCheck,
  type BackendOptions,
  buildWorkspaceImage,
  checkBackends,
  installBubblewrap,
} from "../workspace/backends/index.ts";
import { hostPlatform } from "../workspace/backends/layout.ts";
import { Installer } from "../workspace/installer.ts";
import type { BackendName } from "../workspace/spec.ts";
import { confirm } from "./ask.ts";

export interface SetupOptions extends Flags {
  readonly runtimes: readonly string[];
  readonly yes?: boolean;
  readonly backend?: BackendName;
  /** Builds the workspace image under this name, with the CLIs in it. */
  readonly image?: string;
}

export async function setup(flags: SetupOptions): Promise<void> {
  const options = droverOptions(await loadConfig(flags));
  const registry = new Registry(withBuiltinDrivers(options.drivers));
  const wanted = flags.runtimes.length > 0 ? flags.runtimes : Object.keys(demoScriptings);
  const dependencies = wanted.flatMap((runtime) => registry.driver(runtime).caps.dependency ?? []);
  const installer = new Installer({ cacheDir: options.cacheDir, log: silentLogger });

  const checks = await ensureBackend(options, flags);
  const chosen = checks.find((check) => check.ok);
  await Promise.all(dependencies.map((dependency) => install(installer, dependency, chosen?.platform ?? hostPlatform)));
  if (!chosen && !options.allowUnisolated) {
    const problems = checks.flatMap((check) => (check.ok ? [] : check.problem));
    throw new Failure("workspace_unavailable", `No container backend works here. ${problems.join(" ")}`);
  }
  if (chosen?.backend === "docker") {
    say("workspace image: Preparing; a first build takes some minutes");
    const build = flags.image ? { name: flags.image, toolkit: { installer, dependencies } } : {};
    say(`workspace image: ${await buildWorkspaceImage(build)}`);
  }
  say(`${chosen?.backend ?? "host"}: Ready`);
}

/** Tries the backends, and where none works, installs bubblewrap and tries again. */
async function ensureBackend(options: BackendOptions, { backend, image, yes }: SetupOptions): Promise<BackendCheck[]> {
  const named = image ? "docker" : backend;
  const check = (): Promise<BackendCheck[]> => checkBackends(options, named && [named]);
  const checks = await check();
  if (checks.some(({ ok }) => ok) || checks[0]?.backend !== "bubblewrap" || process.platform !== "linux") return checks;
  // The CLIs go into Drover's own cache. This changes the system, so it asks where there is someone to ask.
  if (!yes && process.stdin.isTTY && !(await confirm("Install bubblewrap with the system's package manager?"))) {
    return checks;
  }
  await installBubblewrap().catch((error: Error) => say(error.message));
  return check();
}

async function install(installer: Installer, dependency: Dependency, platform: Platform): Promise<void> {
  const subject = `${dependency.id} ${dependency.version}`;
  if (await installer.installed(dependency, platform)) return say(`${subject}: Already installed`);
  const task = installer.install(dependency, platform);
  for await (const { status, message } of task.progress) if (status !== "failed") say(`${subject}: ${message}`);
  await task.done;
}

function say(line: string): void {
  process.stdout.write(`${line}\n`);
}
