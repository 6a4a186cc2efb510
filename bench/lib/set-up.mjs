import { statSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { builtinDrivers, Installer, installBubblewrap, silentLogger } from "../../dist/bench.js";
import peers from "../peers/package.json" with { type: "json" };

const PEERS = join(import.meta.dirname, "../peers");

/** Its server is an optional package, and those are left out. */
const sandboxAgent = {
  id: "sandbox-agent",
  command: "sandbox-agent",
  version: peers.dependencies["sandbox-agent"],
  packageFor: ({ os, arch }) => ({
    spec: `@sandbox-agent/cli-${os}-${arch}@${sandboxAgent.version}`,
    executable: "bin/sandbox-agent",
  }),
};

/** Installs what is missing, and says where each program is. This is the only step that uses the network. */
export async function setUp() {
  const clis = new Installer({ log: silentLogger });
  const dependencies = builtinDrivers.flatMap(({ caps }) => caps.dependency ?? []);
  await Promise.all([installBubblewrap(), installPeers()]);
  const others = new Installer({ log: silentLogger, cacheDir: join(PEERS, "node_modules/.cache") });
  const paths = await Promise.all([...dependencies.map((cli) => install(clis, cli)), install(others, sandboxAgent)]);
  return { ...Object.fromEntries(paths), cacheDir: clis.cacheDir, peersBin: join(PEERS, "node_modules/.bin") };
}

async function install(installer, dependency) {
  await installer.install(dependency).done;
  return [dependency.id, await installer.installed(dependency)];
}

async function installPeers() {
  const changedAt = (path) => statSync(join(PEERS, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (changedAt("node_modules/.package-lock.json") >= changedAt("package-lock.json")) return;
  console.error("Installing the peers.");
  await execa("npm", ["ci", "--no-audit", "--no-fund", "--loglevel=error"], { cwd: PEERS, stdio: ["ignore", 2, 2] });
}
