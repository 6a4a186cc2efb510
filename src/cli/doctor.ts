import { builtinDrivers } from "../builtin-drivers.ts";
import { silentLogger } from "../port/log.ts";
import { checkBackends } from "../workspace/backends/index.ts";
import { Installer } from "../workspace/installer.ts";
import { EXIT } from "./exit.ts";

export async function doctor(): Promise<void> {
  const backends = await checkBackends();
  for (const { backend, ok, problem } of backends) report(ok, backend, problem ?? "works");
  const installer = new Installer({ log: silentLogger });
  for (const { runtime, caps } of builtinDrivers) {
    if (!caps.dependency) continue;
    const path = await installer.installed(caps.dependency);
    report(
      path !== undefined,
      runtime,
      path ? caps.dependency.version : `not installed. Run "drover setup ${runtime}".`,
    );
  }
  if (!backends.some(({ ok }) => ok)) process.exitCode = EXIT.failed;
}

function report(ok: boolean, subject: string, finding: string): void {
  process.stdout.write(`${ok ? "ok     " : "problem"}  ${subject.padEnd(12)} ${finding}\n`);
}
