import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { host } from "../../src/workspace/backends/host.ts";
import { scratchDir, startDrover } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";
import { serve } from "../support/serve.ts";
import { SOON } from "./support.ts";

test("a diff over 32 MiB is refused, and its changes can still be listed and undone", async () => {
  const drover = await startDrover();
  const workspace = await drover.createWorkspace({ backend: "host" });
  await workspace.exec("for name in a b; do yes $(printf %04000d 0) | head -c 17M > $name; done");
  await expect(workspace.diff()).rejects.toMatchObject({ code: "too_large" });
  expect((await workspace.changes()).files).toMatchObject([{ path: "a" }, { path: "b" }]);
  await workspace.restore();
  expect(await workspace.listFiles()).toEqual([]);
});

test("without git a turn runs, and its changes say what is missing", async () => {
  const { start } = host;
  const spy = vi.spyOn(host, "start");
  spy.mockImplementation(async (plan) => ({ ...(await start(plan)), env: { PATH: "/nonexistent" } }));
  onTestFinished(() => spy.mockRestore());
  const { drover, agent, begin } = await startPuppetShow();
  const workspace = await drover.getWorkspace(agent.workspaceId);
  await workspace.writeFile("a", "a");
  const [turn, input] = await begin();
  await input.beforeTool();
  input.end();
  expect(await turn.result()).toMatchObject({ status: "completed" });
  for (const changed of [turn, workspace]) {
    await expect(changed.changes()).rejects.toMatchObject({
      code: "unsupported",
      message: expect.stringContaining("needs git"),
    });
  }
});

test("a route sends its token over HTTPS, and only to a server whose certificate holds", async () => {
  const directory = await scratchDir();
  const [key, cert] = [join(directory, "key"), join(directory, "cert")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost".split(" ");
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const seen = [];
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ headers }, response) => {
    seen.push(headers.authorization);
    response.end("package");
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  const { drover } = await serve(["--data", join(directory, "data")], { NODE_EXTRA_CA_CERTS: cert });
  const { id: credentialId } = await drover.createCredential({ apiKey: "made-up" });
  const route = (env, host) => ({ kind: "http" as const, env, url: `https://${host}:${port}`, credentialId });
  const registries = [route("NAMED", "localhost"), route("MISNAMED", "127.0.0.1")];
  const workspace = await drover.createWorkspace({ backend: "host", registries });
  const { stdout } = await workspace.exec("curl -s $NAMED/a $MISNAMED/a");
  expect(stdout).toMatch(/^packageThe server cannot be reached: .*certificate/);
  expect(seen).toEqual(["Bearer made-up"]);
});

test("what a killed service left of a set-up is removed at the next start, and nothing else is", async () => {
  const dataDir = await scratchDir();
  const stored = () => readdirSync(join(dataDir, "workspaces"));
  const first = await serve(["--data", dataDir]);
  const kept = await first.drover.createWorkspace({ backend: "host", setup: "touch kept" });
  const begun = join(await scratchDir(), "begun");
  first.drover.createWorkspace({ backend: "host", setup: `touch ${begun}; sleep 600` }).catch(() => {});
  await expect.poll(() => existsSync(begun), SOON).toBe(true);
  await first.stop();
  expect(stored()).toHaveLength(2);
  // As if the service had died just after storing its row.
  writeFileSync(join(dataDir, "unfinished", kept.id), "host");

  await startDrover({ dataDir, database: undefined });
  await expect.poll(() => readdirSync(join(dataDir, "unfinished")), SOON).toEqual([]);
  expect(stored()).toEqual([kept.id]);
});
