import { bundleBridge } from "../../scripts/bundle-bridge.mjs";
import { builtinDrivers } from "../../src/builtin-drivers.ts";
import { silentLogger } from "../../src/port/log.ts";
import { installBubblewrap } from "../../src/workspace/backends/index.ts";
import { Installer } from "../../src/workspace/installer.ts";

export default async function setup() {
  // No test may reach the developer's own Docker. Those that need the client start an engine for it.
  process.env.DOCKER_HOST = "unix:///nonexistent/docker.sock";
  const installer = new Installer({ log: silentLogger });
  const installs = builtinDrivers.map(({ caps }) => caps.dependency && installer.install(caps.dependency).done);
  await Promise.all([bundleBridge(), installBubblewrap(), ...installs]);
}
