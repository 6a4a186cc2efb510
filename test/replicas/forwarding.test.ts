import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { deferred } from "../../src/driver.ts";
import { collect, firstEvent, scratchDir, startDrover } from "../support/drover.ts";
import { POSTGRES_URL, scratchDatabase } from "../support/postgres.ts";
import { createPuppet } from "../support/puppet.ts";
import { SOON } from "../workspace/support.ts";

/** Replicas in this process, each with a puppet of its own, so that a test sees where a turn runs. */
async function startCluster({ sharedFiles = true, ...options } = {}) {
  const [database, sharedDir] = [await scratchDatabase(), await scratchDir()];
  const add = async (overrides = {}) => {
    const puppet = createPuppet();
    const dataDir = sharedFiles ? sharedDir : await scratchDir();
    const common = { database, dataDir, encryptionKey: "shared", drivers: [puppet.driver], allowUnisolated: true };
    return { ...(await startDrover({ ...common, leaseMs: 5000, ...options, ...overrides })), next: puppet.next };
  };
  const [owner, other] = [await add(), await add()];
  const agent = await owner.createAgent({
    runtime: "puppet",
    apiKey: "key",
    owner: "ann",
    workspace: { backend: "host" },
  });
  const { id } = await agent.createThread();
  return { add, owner, other, agent, thread: await other.getThread(id) };
}

describe.runIf(POSTGRES_URL)("through a replica that is not the owner", () => {
  test("a turn is started once, steered, decided, streamed and interrupted", async () => {
    const { owner, other, thread } = await startCluster();
    const turn = await thread.prompt("go", { idempotencyKey: "k" });
    expect((await (await owner.getThread(thread.id)).prompt("go", { idempotencyKey: "k" })).id).toBe(turn.id);
    await expect(thread.prompt("again")).rejects.toMatchObject({ name: "Failure", code: "thread_busy" });
    const input = await owner.next();

    const approval = input.approve({ toolCallId: "c", toolName: "exec", input: { command: "x" } });
    await other.decide((await firstEvent(turn, "tool_approval_request")).decisionId, { approve: true });
    expect(await approval).toMatchObject({ status: "approved" });
    await turn.steer("left");
    input.say("partial");
    expect(await turn.interrupt()).toMatchObject({ status: "interrupted", text: "partial" });
    expect(await collect(turn)).toEqual(await collect(await owner.getTurn(turn.id)));
    expect(await firstEvent(turn, "steer_returned")).toMatchObject({ text: "left" });
  });

  test("files and commands are streamed, although only the owner has the files", async () => {
    const { other, agent } = await startCluster({ sharedFiles: false });
    const workspace = await other.getWorkspace(agent.workspaceId);
    const content = "é".repeat(300_000);
    await workspace.writeFile("a b.txt", content);
    expect(await workspace.readText("a b.txt")).toBe(content);
    expect(await collect(workspace.execStream("wc -c < 'a b.txt'"))).toMatchObject([
      { text: "600000\n" },
      { exitCode: 0 },
    ]);
    await expect(workspace.readText("none")).rejects.toMatchObject({ code: "not_found" });
    await expect(workspace.writeFile("../out", content)).rejects.toMatchObject({ code: "forbidden" });
  });

  test("a workspace is copied and expires, although only the owner has the files", async () => {
    const { owner, other, agent } = await startCluster({ sharedFiles: false });
    const original = await other.getWorkspace(agent.workspaceId);
    await original.writeFile("a", "prepared");
    const copy = await other.createWorkspace({ copyOf: original.id });
    expect(await copy.readText("a")).toBe("prepared");

    // One of the two lies with the replica that does not run the chores.
    const theirs = await other.createWorkspace({ backend: "host" });
    for (const [workspace, { dataDir }] of [
      [copy, owner],
      [theirs, other],
    ] as const) {
      await workspace.writeFile("b", "written\n");
      const isStored = () => existsSync(join(dataDir, "workspaces", workspace.id));
      expect(isStored()).toBe(true);
      await workspace.update({ ttl: 0.001 });
      await expect.poll(isStored, SOON).toBe(false);
      expect(await workspace.diff()).toContain("+written\n");
    }
  });

  test("a change of key is refused during a turn, and ends the owner's processes after it", async () => {
    const { owner, other, agent, thread } = await startCluster();
    const turn = await thread.prompt("go");
    const input = await owner.next();
    const stopped = [];
    const start = async (scope) => ({ child: await scope.spawn({ command: "sleep", args: ["600"] }) });
    const lease = await input.thread.agent.processes.lease({
      key: { name: "cli" },
      start,
      stop: async () => void stopped.push("cli"),
    });
    lease[Symbol.dispose]();
    const credential = await other.getCredential(agent.credentialId);
    await expect(credential.update({ apiKey: "new" })).rejects.toMatchObject({ code: "credential_busy" });
    input.end();
    await turn.result();
    await credential.update({ apiKey: "new" });
    expect(stopped).toEqual(["cli"]);
  });

  test("an owner's cap holds over all replicas", async () => {
    const { owner, other } = await startCluster({ maxTurnsPerOwner: 2 });
    const threads = [];
    for (const replica of [owner, other, owner, other, owner, other]) {
      const agent = await replica.createAgent({ runtime: "puppet", owner: "bo", workspace: { backend: "host" } });
      threads.push(await agent.createThread());
    }
    const outcomes = await Promise.all(
      threads.map((thread) =>
        thread.prompt("go").then(
          () => "ran",
          ({ code }) => code,
        ),
      ),
    );
    expect(outcomes.sort()).toEqual([...Array(4).fill("limit_reached"), "ran", "ran"]);
  });
});

describe.runIf(POSTGRES_URL)("a replica that drains", () => {
  test("finishes its turn, and the next one in line runs elsewhere", async () => {
    const { owner, other, thread } = await startCluster();
    const first = await thread.prompt("first");
    const input = await owner.next();
    const drained = owner.drain({ timeoutMs: 30_000 });
    const second = await thread.prompt("second", { whenBusy: "queue" });
    input.end();
    await drained;
    expect(await first.result()).toMatchObject({ status: "completed" });
    (await other.next()).end({ text: "elsewhere" });
    expect(await second.result()).toMatchObject({ status: "completed", text: "elsewhere" });
  });

  test("counts the prompts that it keeps for its successor against their owner's cap", async () => {
    const { owner, agent, thread } = await startCluster({ maxTurnsPerOwner: 2 });
    const [second, third] = [await agent.createThread(), await agent.createThread()];
    await thread.prompt("keeps the lease here");
    await owner.drain({ timeoutMs: 0 });
    const kept = await second.prompt("second");
    expect(await kept.read()).toMatchObject({ status: "queued" });
    await expect(third.prompt("third")).rejects.toMatchObject({ code: "limit_reached" });
    await second.prompt("behind the second", { whenBusy: "queue" });
  });

  test("lets a compaction go to its successor", async () => {
    const { owner, other, thread } = await startCluster({ leaseMs: 10_000 });
    const turn = await thread.prompt("first");
    const input = await owner.next();
    await input.thread.saveState({ session: 1 });
    input.end();
    await turn.result();
    const idle = await (await owner.getAgent(thread.agentId)).createThread();
    await idle.prompt("keeps the lease here");
    const busy = await owner.next();
    await owner.drain({ timeoutMs: 0 });
    const compacted = (await owner.getThread(thread.id)).compact();
    busy.end();
    (await other.next()).end();
    expect(await compacted).toMatchObject({ status: "completed" });
  });

  test("keeps its work from a replica without the files, until one comes that has them", async () => {
    const { add, owner, thread } = await startCluster({ sharedFiles: false });
    const first = await thread.prompt("first");
    await owner.next();
    const second = await thread.prompt("second", { whenBusy: "queue" });
    await owner.close();
    expect(await first.result()).toMatchObject({ status: "interrupted" });
    await expect(thread.prompt("third")).rejects.toMatchObject({ code: "workspace_unavailable" });

    const successor = await add({ dataDir: owner.dataDir });
    (await successor.next()).end({ text: "back" });
    expect(await second.result()).toMatchObject({ text: "back" });
  });
});

test.runIf(POSTGRES_URL)("a replica with another encryption key is refused", async () => {
  const { add } = await startCluster();
  await expect(add({ encryptionKey: "other" })).rejects.toThrow("the same DROVER_ENCRYPTION_KEY");
});

test.runIf(POSTGRES_URL)("a sign-in that began with its credential takes its code through any replica", async () => {
  const done = deferred();
  const login = {
    hosts: () => [],
    files: () => [],
    start: async () => ({ done: done.promise, submitCode: async () => done.resolve() }),
    token: async () => ({ accessToken: "made-up" }),
  };
  const { owner, other } = await startCluster({ drivers: [createPuppet({ login }).driver] });
  const { id } = await owner.createCredential({ runtime: "puppet" });
  expect(await (await other.getCredential(id)).submitCode("code")).toEqual({ status: "success" });
});
