import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { silentLogger } from "../../src/port/log.ts";
import type { SpawnOptions, Workspace } from "../../src/port/workspace.ts";
import { removeTree } from "../../src/workspace/backends/storage.ts";
import { readIfThere } from "../../src/workspace/bridge/process-tree.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { WorkspaceManager, type WorkspaceManagerOptions } from "../../src/workspace/manager.ts";
import type { WorkspaceSpec } from "../../src/workspace/spec.ts";

export const GIT_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_PARAMETERS:
    "'user.name=Test' 'user.email=test@test.invalid' 'protocol.file.allow=always' 'safe.directory=*'",
};

export interface RigOptions extends Partial<WorkspaceManagerOptions> {
  /** For every workspace that `open` makes. */
  defaults?: WorkspaceSpec;
  /** The user id to give project directories to. */
  owner?: number;
}

export type Rig = ReturnType<typeof useRig>;

/** A manager with its own data and cache, and servers on loopback. All of it goes after the enclosing tests. */
export function useRig({ defaults, owner, ...options }: RigOptions = {}) {
  const base = realpathSync(mkdtempSync(join(tmpdir(), "drover-test-")));
  const dataDir = join(base, "data");
  const installer = new Installer({ cacheDir: join(base, "cache"), log: silentLogger });
  const manager = new WorkspaceManager({ dataDir, installer, log: silentLogger, ...options });
  const servers: ReturnType<typeof createServer>[] = [];
  let count = 0;

  afterAll(async () => {
    for (const server of servers) server.close().closeAllConnections();
    await manager.close();
    await removeTree(base);
  });

  return {
    base,
    dataDir,
    installer,
    manager,
    defaults,
    /** For another manager or service on the same backend. */
    options,
    /** For `fixtures/service.ts`. */
    job: { base, options, spec: defaults, id: `${basename(base)}-other` },
    /** Whether its workspaces can be given the host's directories. */
    seesHost: defaults?.backend !== "kubernetes",
    uid: owner ?? process.getuid?.(),
    /** Makes a user's directory, and fills it by a shell script. */
    directory(script = "") {
      const path = join(base, `my project, ${++count}`);
      mkdirSync(path);
      execFileSync("sh", ["-ec", script], { cwd: path, env: GIT_ENV, stdio: "pipe" });
      if (owner !== undefined) execFileSync("chown", ["-hR", `${owner}:${owner}`, path]);
      return path;
    },
    async open(spec: WorkspaceSpec = {}) {
      return manager.open(`${basename(base)}-${++count}`, await manager.resolve({ ...defaults, ...spec }));
    },
    async listen(handler: RequestListener, port = 0) {
      const server = createServer(handler);
      servers.push(server);
      await once(server.listen(port, "127.0.0.1"), "listening");
      const address = server.address() as AddressInfo;
      return { server, port: address.port, url: `http://127.0.0.1:${address.port}` };
    },
  };
}

/** Runs a shell script in a workspace, to its end. */
export async function sh(workspace: Workspace, script: string, options: Partial<SpawnOptions> = {}) {
  const child = await workspace.spawn({ command: "sh", args: ["-c", script], ...options });
  child.stdin.end();
  const [stdout, stderr, exit] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
  return { stdout: stdout.trim(), stderr: stderr.trim(), ...exit };
}

/** A `sleep` that no other test runs, and a way to count its copies from the host. */
export function sleeper() {
  const seconds = `600.${Math.floor(Math.random() * 1e9)}`;
  const pids = () =>
    readdirSync("/proc").filter((pid) => readIfThere(`/proc/${pid}/cmdline`) === `sleep\0${seconds}\0`);
  return { command: `sleep ${seconds}`, pids, count: () => pids().length };
}

/** Long enough for a pod to start on a busy machine. */
export const SOON = { timeout: 45_000, interval: 20 };
