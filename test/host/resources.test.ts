import { describe, expect, test } from "vitest";
import { z } from "zod";
import { startDrover, storedText } from "../support/drover.ts";
import { startPuppetShow, TRANSPORTS } from "../support/puppet.ts";

const KEY = "made-up-key-0123456789";

describe.each(TRANSPORTS)("%s", (transport) => {
  test("lists are paged and filtered, and the owner is inherited", async () => {
    const { drover, agent } = await startPuppetShow({ transport, agent: { owner: "team-a" } });
    const made = [];
    for (const n of [1, 2, 3]) made.push(await agent.createThread({ owner: "team-b", externalId: `chat ${n}&` }));

    const first = await drover.listThreads({ owner: "team-b", limit: 2 });
    const second = await drover.listThreads({ owner: "team-b", limit: 2, cursor: first.nextCursor });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(made.map(({ id }) => id));
    expect(second.nextCursor).toBeUndefined();
    expect((await drover.listThreads({ order: "desc", limit: 1 })).items[0].id).toBe(made[2].id);
    expect((await drover.listThreads({ externalId: "chat 2&" })).items).toMatchObject([{ id: made[1].id }]);
    expect((await drover.listThreads({ owner: "team-a" })).items).toHaveLength(1);
    expect((await drover.getWorkspace(agent.workspaceId)).owner).toBe("team-a");
    await expect(agent.createThread({ externalId: "chat 1&" })).rejects.toMatchObject({ code: "conflict" });
  });

  test("a patch keeps what it leaves out, clears with null, and holds from the next turn", async () => {
    const capabilities = { settings: z.strictObject({ colour: z.string().default("red") }) };
    const { agent, thread, begin } = await startPuppetShow({
      transport,
      capabilities,
      agent: { model: "m1", effort: "low", colour: "blue", baseUrl: " http://127.0.0.1:1/v1/v1/ " },
    });
    const [turn, first] = await begin();
    expect(await agent.update({ effort: null, colour: null, instructions: "Be brief" })).toMatchObject({ model: "m1" });
    await thread.update({ model: "m2" });
    first.end();
    await turn.result();
    const [, second] = await begin();

    expect(first.thread).toMatchObject({ model: "m1", effort: "low", agent: { settings: { colour: "blue" } } });
    expect(second.thread).toMatchObject({ model: "m2", effort: undefined });
    expect(second.thread.agent).toMatchObject({
      instructions: "Be brief",
      settings: { colour: "red" },
      baseUrl: "http://127.0.0.1:1/v1",
    });
  });

  test.each([
    [{ runtime: "nope" }, "invalid_request", /no runtime "nope"/],
    [{ modle: "x" }, "invalid_request", /modle/],
    [{ baseUrl: "localhost:8080" }, "invalid_request", /baseUrl/],
    [{ tools: ["missing"] }, "invalid_request", /missing/],
    [{ guards: ["missing"] }, "invalid_request", /missing/],
    [{ credentialId: "crd_0", apiKey: undefined }, "not_found", /crd_0/],
    [{ permissionMode: "x" }, "unsupported", /permission modes/],
  ])("an agent with %j is refused and leaves nothing behind", async (fields, code, message) => {
    const { drover } = await startPuppetShow({ transport });
    const creating = drover.createAgent({ runtime: "puppet", apiKey: KEY, workspace: { backend: "host" }, ...fields });
    await expect(creating).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
    expect((await drover.listWorkspaces()).items).toHaveLength(1);
    expect((await drover.listCredentials()).items).toEqual([]);
  });

  test("a repeated key gives the first reply, also while the first is under way", async () => {
    const { drover, thread } = await startPuppetShow({ transport });
    const [one, two] = await Promise.all([1, 2].map(() => thread.prompt("once", { idempotencyKey: "k" })));
    expect(two.id).toBe(one.id);
    expect((await thread.listTurns()).items).toHaveLength(1);
    await expect(thread.prompt("other", { idempotencyKey: "k" })).rejects.toMatchObject({ code: "conflict" });
    const made = [];
    for (const _ of [1, 2]) made.push(await drover.createCredential({ apiKey: KEY }, { idempotencyKey: "k" }));
    expect(made[1].id).toBe(made[0].id);
  });
});

test("a key reaches the driver, and is neither returned nor stored in plain text", async () => {
  const mcpServers = [{ name: "crm", url: "http://127.0.0.1:1/mcp", headers: { authorization: KEY } }];
  const { embedded, drover, agent, begin } = await startPuppetShow({ agent: { apiKey: `${KEY}\n` } });
  const [, input] = await begin();
  expect(await input.thread.agent.credential.reveal()).toBe(KEY);
  const shown = [await agent.update({ mcpServers }), await drover.listCredentials()];
  expect(JSON.stringify(shown)).not.toContain(KEY);

  const stored = await storedText(embedded.dataDir);
  expect([stored.includes(agent.id), stored.includes(KEY)]).toEqual([true, false]);
});

test("a credential cannot change during a turn, and says what is wrong with it", async () => {
  const { embedded, drover, agent, thread, begin, puppet } = await startPuppetShow({ agent: { apiKey: KEY } });
  const credential = await drover.getCredential(agent.credentialId);
  const [turn, input] = await begin();
  for (const change of [
    () => credential.update({ apiKey: "new" }),
    credential.delete,
    () => agent.update({ apiKey: "new" }),
  ]) {
    await expect(change()).rejects.toMatchObject({ code: "credential_busy" });
  }
  input.end();
  await turn.result();
  await drover.close();

  const options = { dataDir: embedded.dataDir, drivers: [puppet.driver], allowUnisolated: true };
  const reopened = await startDrover({ ...options, encryptionKey: "another" });
  const failure = async () => (await (await (await reopened.getThread(thread.id)).prompt("go")).result()).error.code;
  expect(await failure()).toBe("credential_undecryptable");
  await reopened.call("deleteCredential", { id: credential.id });
  expect(await failure()).toBe("credential_missing");
});

test("deleting an agent ends its turn, and takes its threads and its own key", async () => {
  const { drover, agent, thread, begin } = await startPuppetShow({ agent: { apiKey: KEY } });
  const [, input] = await begin();
  await thread.prompt("queued", { whenBusy: "queue" });
  await agent.delete();
  expect(input.signal.aborted).toBe(true);
  await expect(drover.getThread(thread.id)).rejects.toMatchObject({ code: "not_found" });
  expect((await drover.listCredentials()).items).toEqual([]);
  expect((await drover.listWorkspaces()).items).toHaveLength(1);
});

test("the threads of a deleted workspace can be read, and run no more", async () => {
  const { drover, agent, thread, exchange } = await startPuppetShow();
  const [turn] = await exchange("hello", "hi");
  await drover.call("deleteWorkspace", { id: agent.workspaceId });
  await expect(drover.getWorkspace(agent.workspaceId)).rejects.toMatchObject({ code: "not_found" });
  expect((await turn.read()).text).toBe("hi");
  expect((await (await thread.prompt("again")).result()).error.code).toBe("workspace_unavailable");
});

test("the host backend is refused unless the operator allows it", async () => {
  await expect(startPuppetShow({ allowUnisolated: false })).rejects.toMatchObject({ code: "container_required" });
});

test.skipIf(process.env.TEST_STORE)("a second Drover on the same SQLite data is refused", async () => {
  const { dataDir } = await startDrover();
  await expect(startDrover({ dataDir })).rejects.toThrow(/Another Drover is using/);
});
