import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import { withBuiltinDrivers } from "../builtin-drivers.ts";
import { droverOptions, type Flags, loadConfig } from "../config/load.ts";
import { hasCode, messageOf } from "../port/errors.ts";
import type { Dependency } from "../port/launcher.ts";
import { silentLogger as log } from "../port/log.ts";
import { checkBackends } from "../workspace/backends/index.ts";
import { Installer } from "../workspace/installer.ts";
import { type RunningWorkspace, WorkspaceManager } from "../workspace/manager.ts";
import { EXIT } from "./exit.ts";

type Verdict = "ok" | "absent" | "warning" | "problem";

const VERSION_WITHIN_SECONDS = "20";

/** Starts a real workspace, and looks at the CLIs from inside it. It fails only if no workspace can run. */
export async function doctor(flags: Flags): Promise<void> {
  const options = droverOptions(await loadConfig(flags));
  const checks = await checkBackends(options);
  const anyWorks = checks.some(({ ok }) => ok);
  const unusable = anyWorks ? "absent" : "problem";
  for (const check of checks) report(check.ok ? "ok" : unusable, check.backend, check.ok ? "works" : check.problem);

  const installer = new Installer({ cacheDir: options.cacheDir, log });
  const manager = new WorkspaceManager({ ...options, installer, log });
  const id = `doctor-${randomUUID()}`;
  try {
    const workspace = await manager.open(id, await manager.resolve({}));
    report(workspace.isolated ? "ok" : "warning", "workspace", `starts on ${workspace.spec.backend}`);
    for (const { runtime, caps } of withBuiltinDrivers(options.drivers)) {
      if (!caps.dependency) continue;
      const [verdict, finding] = await examine(caps.dependency, installer, workspace);
      report(verdict, runtime, verdict === "ok" ? finding : `${finding} Run "drover setup ${runtime}".`);
    }
  } catch (error) {
    report("problem", "workspace", messageOf(error));
    process.exitCode = EXIT.unavailable;
  } finally {
    await manager
      .destroy(id)
      .catch((error) => anyWorks && report("warning", "workspace", `was left behind: ${messageOf(error)}`));
    await manager.close();
  }
}

async function examine(
  dependency: Dependency,
  installer: Installer,
  workspace: RunningWorkspace,
): Promise<[Verdict, string]> {
  const { version: pinned } = dependency;
  if (await installer.installed(dependency, workspace.platform)) return ["ok", pinned];
  try {
    const { path } = await workspace.launchers.resolve({ ...dependency, installOnDemand: false });
    const found = await versionOf(path, workspace);
    if (found === pinned) return ["ok", `${pinned}, at ${path}`];
    return ["warning", `${path} is ${found ?? "of an unknown version"}, not the pinned ${pinned}.`];
  } catch (error) {
    if (hasCode(error, "dependency_missing")) return ["absent", `${pinned} is not installed.`];
    throw error;
  }
}

async function versionOf(path: string, workspace: RunningWorkspace): Promise<string | undefined> {
  const child = await workspace.spawn({ command: "timeout", args: [VERSION_WITHIN_SECONDS, path, "--version"] });
  child.stdin.end();
  child.stderr.resume();
  return /\d+\.\d+\.\d+[\w.+-]*/.exec(await text(child.stdout))?.[0];
}

function report(verdict: Verdict, subject: string, finding: string): void {
  process.stdout.write(`${verdict.padEnd(8)} ${subject.padEnd(12)} ${finding.replace(/\s+/g, " ").trim()}\n`);
}
