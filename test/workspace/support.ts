import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll } from "vitest";
import { silentLogger } from "../../src/port/log.ts";
import type { SpawnOptions, Workspace } from "../../src/port/workspace.ts";
import { removeTree } from "../../src/workspace/backends/storage.ts";
import { Installer } from "../../src/workspace/installer.ts";
import { WorkspaceManager, type WorkspaceManagerOptions } from "../../src/workspace/manager.ts";
import type { WorkspaceSpec } from "../../src/workspace/spec.ts";

/** A manager with its own data and cache, and servers on loopback. All of it goes after the enclosing tests. */
export function useRig(options: Partial<WorkspaceManagerOptions> = {}) {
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
    directory(name = `directory-${++count}`) {
      mkdirSync(join(base, name), { recursive: true });
      return join(base, name);
    },
    async open(spec: WorkspaceSpec = {}) {
      return manager.open(`ws-${++count}`, await manager.resolve(spec));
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
