import { execSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readlinkSync } from "node:fs";
import { createServer } from "node:net";
import { buffer, text } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { bundleService } from "./fixtures/bundle.ts";
import { SOON, sh, sleeper, useRig } from "./support.ts";

const rig = useRig({ defaults: { backend: "bubblewrap" } });
const digest = (bytes) => createHash("sha256").update(bytes).digest("hex");
const node = (workspace, script, ...args) => sh(workspace, "", { command: "node", args: ["-e", script, ...args] });
const sockets = () =>
  readdirSync("/proc/self/fd").filter((fd) => {
    try {
      return readlinkSync(`/proc/self/fd/${fd}`).startsWith("socket:");
    } catch {
      return false;
    }
  }).length;
const interactive = { interactive: true };

describe("an interactive process", () => {
  test("has its bytes carried intact, while the bridge is frozen too", async () => {
    const workspace = await rig.open();
    const script = "read -r _; kill -STOP $PPID; cat; kill -CONT $PPID";
    const child = await workspace.spawn({ command: "sh", args: ["-c", script], ...interactive });
    const bytes = randomBytes(8 * 2 ** 20);
    child.stdin.write("\n");
    child.stdin.end(bytes);
    expect(digest(await buffer(child.stdout))).toBe(digest(bytes));
    expect(await child.exited).toEqual({ code: 0 });
  });

  test("loses no output that is read after its exit, though a descendant holds the pipe", async () => {
    const workspace = await rig.open();
    const args = ["-c", `${sleeper().command} & head -c 100000 /dev/zero`];
    const child = await workspace.spawn({ command: "sh", args, ...interactive });
    await child.exited;
    expect((await buffer(child.stdout)).length).toBe(100_000);
  });

  test("gets its own pipes among many, and one that cannot start says why", async () => {
    const workspace = await rig.open();
    const names = Array.from({ length: 20 }, (_, index) => `p${index}`);
    const echoed = names.map(async (name) => {
      const child = await workspace.spawn({ command: "sed", args: [`s/^/${name} /`], ...interactive });
      child.stdin.end(name);
      return text(child.stdout);
    });
    const missing = workspace.spawn({ command: "no-such-program", ...interactive });
    await expect(missing).rejects.toMatchObject({ code: "not_found" });
    expect(await Promise.all(echoed)).toEqual(names.map((name) => `${name} ${name}`));
  });
});

test("a connection with no valid ticket is dropped, and no process has the bridge's channel", async () => {
  const workspace = await rig.open();
  const guess = `const socket = net.connect("\\0drover-stdio").on("close", () => console.log("closed", process.send));
    socket.on("error", () => {}).resume().write(process.argv[1]);`;
  for (const ticket of [crypto.randomUUID(), ""])
    expect((await node(workspace, guess, ticket)).stdout).toBe("closed undefined");
  expect((await sh(workspace, "ls /proc/$$/fd")).stdout.split("\n")).toEqual(["0", "1", "2"]);
});

test("the service takes 512 connections of a workspace, and keeps no socket of one that has stopped", async () => {
  const before = sockets();
  const workspace = await rig.open();
  const flood = `let closed = 0;
    const connect = (left) => net.connect(new URL(process.env.HTTP_PROXY).port, "127.0.0.1", () => left > 1 && connect(left - 1))
      .on("error", () => {}).on("close", () => ++closed === 10 && console.log("refused")).resume();
    connect(512 + 10);`;
  const child = await workspace.spawn({ command: "node", args: ["-e", flood], ...interactive });
  await child.stdout[Symbol.asyncIterator]().next();
  expect(sockets() - before).toBeGreaterThanOrEqual(512);
  expect(sockets() - before).toBeLessThan(512 + 10);
  await workspace.stop();
  await expect.poll(sockets, SOON).toBeLessThanOrEqual(before);
});

test("a tunnel ends with its workspace, though the server never closes it", async () => {
  const server = createServer({ allowHalfOpen: true }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const [target, before] = [`127.0.0.1:${server.address().port}`, sockets()];
  const workspace = await rig.open({ network: [target] });
  const connected = once(server, "connection");
  await workspace.spawn({ command: "curl", args: ["-p", "--noproxy", "", `http://${target}`] });
  const [silent] = await connected;
  onTestFinished(() => void silent.destroy());
  await once(silent, "data");
  await workspace.stop();
  await expect.poll(sockets, SOON).toBeLessThanOrEqual(before + 1);
});

test("a service that is a cluster's worker runs a workspace", async () => {
  const left = sleeper();
  const settings = {
    exec: await bundleService(rig.base),
    args: [JSON.stringify({ ...rig.job, script: left.command })],
  };
  const fork = "cluster.setupPrimary({ ...JSON.parse(process.argv[1]), execArgv: [] }), cluster.fork()";
  const primary = spawn(process.execPath, ["-e", fork, JSON.stringify(settings)], { stdio: "inherit" });
  onTestFinished(() => void primary.kill());
  await expect.poll(left.count, SOON).toBe(1);
  primary.kill();
  await expect.poll(left.count, SOON).toBe(0);
});

test("the host's time zone is a link, and the files of /etc cannot be changed", async () => {
  const workspace = await rig.open();
  const { stdout } = await sh(
    workspace,
    "for f in passwd hosts gitconfig ld.so.cache; do echo >> /etc/$f || echo kept; done",
  );
  expect(stdout.split("\n")).toEqual(["kept", "kept", "kept", "kept"]);
  const kindOf = "stat -c %F /etc/localtime";
  expect((await sh(workspace, kindOf)).stdout).toBe(execSync(`${kindOf} || true`, { encoding: "utf8" }).trim());
});
