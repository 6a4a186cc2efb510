import { builtinDrivers, demoScriptings } from "../builtin-drivers.ts";
import type { Dependency } from "../port/launcher.ts";
import { silentLogger } from "../port/log.ts";
import { Registry } from "../port/registry.ts";
import { checkBackends, installBubblewrap } from "../workspace/backends/index.ts";
import { Installer } from "../workspace/installer.ts";
import { confirm } from "./ask.ts";

export interface SetupOptions {
  readonly runtimes: readonly string[];
  readonly yes?: boolean;
}

export async function setup({ runtimes, yes }: SetupOptions): Promise<void> {
  const registry = new Registry(builtinDrivers);
  const wanted = runtimes.length > 0 ? runtimes : Object.keys(demoScriptings);
  const dependencies = wanted.flatMap((runtime) => registry.driver(runtime).caps.dependency ?? []);
  const installer = new Installer({ log: silentLogger });
  await Promise.all(dependencies.map((dependency) => install(installer, dependency)));

  if ((await checkBackends()).some(({ ok }) => ok)) return;
  // The CLIs go into Drover's own cache. This changes the system, so it asks where there is someone to ask.
  if (!yes && process.stdin.isTTY && !(await confirm("Install bubblewrap with the system's package manager?"))) return;
  await installBubblewrap();
  const [bubblewrap] = await checkBackends();
  if (bubblewrap?.problem) throw new Error(bubblewrap.problem);
  say("bubblewrap: Installed");
}

async function install(installer: Installer, dependency: Dependency): Promise<void> {
  if (await installer.installed(dependency)) return say(`${dependency.id} ${dependency.version}: Already installed`);
  const task = installer.install(dependency);
  for await (const { status, message } of task.progress) {
    if (status !== "failed") say(`${dependency.id} ${dependency.version}: ${message}`);
  }
  await task.done;
}

function say(line: string): void {
  process.stdout.write(`${line}\n`);
}
