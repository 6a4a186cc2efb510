import { bundleBridge } from "../../scripts/bundle-bridge.mjs";
import { builtinDrivers } from "../../src/builtin-drivers.ts";
import { silentLogger } from "../../src/port/log.ts";
import { installBubblewrap } from "../../src/workspace/backends/index.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { POSTGRES_BIN, startPostgres } from "./postgres-server.ts";

export default async function setup(project) {
  // No test may reach the developer's own Docker. Those that need the client start an engine for it.
  process.env.DOCKER_HOST = "unix:///nonexistent/docker.sock";
  const installer = new Installer({ log: silentLogger });
  const installs = builtinDrivers.map(({ caps }) => caps.dependency && installer.install(caps.dependency).done);
  await Promise.all([bundleBridge(), installBubblewrap(), ...installs]);

  if (!POSTGRES_BIN) {
    const message = "Left out: the PostgreSQL store and replicas. They need PostgreSQL's server programs.";
    if (process.env.DROVER_TEST_ALL) throw new Error(message);
    return void process.stderr.write(`${message}\n`);
  }
  const postgres = await startPostgres();
  project.provide("postgresUrl", postgres.url);
  return postgres.close;
}
