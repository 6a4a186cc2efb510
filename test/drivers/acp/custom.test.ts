import { once } from "node:events";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineAcpRuntime } from "../../../drivers/acp/index.ts";
import { ARGS, dependency, QUIET } from "../../../drivers/grok/launch.ts";
import { scripting } from "../../../drivers/grok/scripting.ts";
import { silentLogger } from "../../../src/port/log.ts";
import { Installer } from "../../../src/workspace/installer.ts";
import { scratchDir, startDrover } from "../../support/drover.ts";
import { asked, useRealCli } from "./real-cli.ts";
import { bundleStandIn } from "./support.ts";

const rig = useRealCli(scripting);

test("Grok as a plain agent on the host works through the broker and the client's terminal and files", async () => {
  const program = await new Installer({ log: silentLogger }).installed(dependency);
  const { thread, file } = await rig.open({
    runtime: "acp",
    command: "/opt/agent/grok",
    args: ARGS,
    env: {
      ...QUIET,
      XAI_API_KEY: "{{apiKey}}",
      GROK_XAI_API_BASE_URL: "{{baseUrl}}",
      GROK_CLI_CHAT_PROXY_BASE_URL: "{{baseUrl}}",
    },
    workspace: { mounts: [{ source: dirname(program), target: "/opt/agent" }] },
  });
  const { exec, write } = scripting.calls;
  const play = rig.play(
    exec("cat /proc/[0-9]*/environ > seen; exit 3"),
    write("/workspace/a.txt", "one\n"),
    "Finished.",
  );
  const run = await rig.complete(thread, play);

  expect(play.last.headers.authorization).toBe("Bearer made-up-key");
  expect(await file("seen")).toMatch(/XAI_API_KEY=drover-/);
  expect(await file("seen")).not.toContain("made-up-key");
  expect(run.calls()).toMatchObject([
    { toolName: "exec", status: "failed", result: { exitCode: 3 } },
    { toolName: "write", status: "completed", result: { changes: [{ path: "/workspace/a.txt", kind: "add" }] } },
  ]);
  expect([asked(run).length, await file("a.txt"), (await run.record).text]).toEqual([2, "one\n", "Finished."]);
});

test("an agent from npm is installed without its scripts, and signs in by its own auth methods", async () => {
  const scratch = await scratchDir();
  const marker = join(scratch, "script-ran");
  const scripts = { postinstall: `touch ${marker}` };
  await servePackage(scratch, { name: "some-agent", version: "1.2.3", bin: { agent: "agent.mjs" }, scripts });
  const env = { NEEDS_AUTH: "1", OFFERS: JSON.stringify({ auth: { status: {}, logout: {} } }) };
  const drivers = ["link", "print"].map((method) => {
    const signIn = { method, hosts: ["vendor.example"], files: ["login"] };
    return defineAcpRuntime({ runtime: method, npm: "some-agent@1.2.3", command: "agent", env, signIn });
  });
  const drover = await startDrover({ drivers, cacheDir: join(scratch, "cache"), standby: false });
  const ask = async (credentialId?: string) => {
    const thread = await (await drover.createAgent({ runtime: "link", credentialId })).createThread();
    return (await thread.prompt("Echo.")).result();
  };

  expect(await ask()).toMatchObject({ error: { code: "auth_required" } });
  await expect(readFile(marker)).rejects.toMatchObject({ code: "ENOENT" });

  await expect(drover.createCredential({ runtime: "link" })).rejects.toThrow("exposeToAgents");
  const credential = await drover.createCredential({ runtime: "link", exposeToAgents: true });
  expect(await credential.awaitLogin()).toMatchObject({ status: "success" });
  expect(await credential.account()).toEqual({ signedIn: true, email: "user@example.com" });
  expect(await ask(credential.id)).toMatchObject({ status: "completed", text: "Echo." });
  await credential.signOut();
  expect(await ask(credential.id)).toMatchObject({ error: { code: "credential_missing" } });

  const printed = await drover.createCredential({ runtime: "print", exposeToAgents: true });
  expect(printed.login).toEqual({
    status: "pending",
    verificationUrl: "https://vendor.example/device",
    userCode: "WXYZ-1234",
  });
  await printed.cancelLogin();
  expect(await printed.awaitLogin()).toMatchObject({ status: "error" });
});

/** Points npm at a registry on loopback, whose one package is the stand-in. */
async function servePackage(scratch: string, manifest) {
  await mkdir(join(scratch, "package"));
  await bundleStandIn(join(scratch, "package/agent.mjs"));
  await writeFile(join(scratch, "package/package.json"), JSON.stringify(manifest));
  const { stdout: tarball } = await execa("tar", ["-cz", "package"], {
    cwd: scratch,
    encoding: "buffer",
    stripFinalNewline: false,
  });
  const server = createServer(({ url, headers }, response) => {
    const version = { ...manifest, dist: { tarball: `http://${headers.host}/package.tgz` } };
    const packument = { name: manifest.name, versions: { [manifest.version]: version } };
    response.end(url.endsWith(".tgz") ? tarball : JSON.stringify(packument));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const settings = {
    registry: `http://127.0.0.1:${server.address().port}`,
    cache: join(scratch, "npm"),
    noproxy: "127.0.0.1",
  };
  for (const [name, value] of Object.entries(settings)) {
    for (const spelling of [`npm_config_${name}`, `NPM_CONFIG_${name.toUpperCase()}`]) vi.stubEnv(spelling, value);
  }
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
}
