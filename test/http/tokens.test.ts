import { expect, test } from "vitest";
import { z } from "zod";
import { ACCESS, RANKS } from "../../src/api/access.ts";
import { operations } from "../../src/api/operations/index.ts";
import { ROUTES } from "../../src/api/routes.ts";
import { connect } from "../../src/client/index.ts";
import { collect, firstEvent } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";

/** The least that makes each input valid, beside its `id`. */
const INPUTS = {
  readFile: { path: "a" },
  writeFile: { path: "a" },
  deleteFile: { path: "a" },
  pushWorkspace: { branch: "x" },
  exec: { command: "true" },
  execStream: { command: "true" },
  startTurn: { prompt: "x" },
  steerTurn: { text: "x" },
  decide: { approve: true },
  runCommand: { name: "x" },
  controlGoal: { action: "clear" },
  submitLoginCode: { code: "x" },
  createCredential: { apiKey: "x" },
  createAgent: { runtime: "puppet" },
  createToken: { owner: "x" },
  createWebhook: { url: "http://127.0.0.1/" },
};

/** Theirs is the show's agent, with one of everything. Ours is another owner's. */
async function startTenants() {
  const capabilities = {
    caps: { operatorSettings: ["command"] },
    settings: z.strictObject({ command: z.string().optional() }),
  };
  const show = await startPuppetShow({
    transport: "http",
    capabilities,
    agent: { owner: "them", apiKey: "their-key" },
  });
  const { drover, agent, thread, url } = show;
  const [turn, input] = await show.begin();
  void input.approve({ toolCallId: "c", toolName: "exec", input: { command: "x" } });
  const theirs = {
    workspace: agent.workspaceId,
    credential: agent.credentialId,
    agent: agent.id,
    thread: thread.id,
    turn: turn.id,
    steer: (await turn.steer("x")).id,
    decision: (await firstEvent(turn, "tool_approval_request")).decisionId,
  };
  const ourAgent = await drover.createAgent({ runtime: "puppet", owner: "us", workspace: { backend: "host" } });
  const ourThread = await ourAgent.createThread();
  const as = async (fields) => connect({ url, token: (await drover.createToken(fields)).token });
  const tenants = {
    owner: await as({ owner: "us" }),
    agent: await as({ agentId: ourAgent.id }),
    thread: await as({ threadId: ourThread.id, actor: "visitor" }),
  };
  return { ...show, theirs, ourAgent, ourThread, tenants };
}

test("no operation shows a token anything of another owner's", async () => {
  const { theirs, tenants } = await startTenants();
  for (const [rank, client] of Object.entries(tenants)) {
    for (const [name, rule] of Object.entries(ACCESS)) {
      const named = Object.entries(rule.names ?? {}).map(([field, kind]) => [field, theirs[kind]]);
      const input = { ...(ROUTES[name].includes(":id") && { id: "x" }), ...INPUTS[name], ...Object.fromEntries(named) };
      const { kind } = operations[name];
      const [isFeed, body] = [kind === "feed", kind === "upload" ? "bytes" : undefined];
      // A filtered feed never ends; its own tests cover it.
      if (isFeed && rule.reach === "filter") continue;
      const outcome = await (isFeed ? collect(client.feed(name, input)) : client[kind](name, input, body)).catch(
        (error) => error.code,
      );

      if (RANKS.indexOf(rank) < RANKS.indexOf(rule.rank)) expect([name, outcome]).toEqual([name, "forbidden"]);
      else if (named.length > 0) expect([name, outcome]).toEqual([name, "not_found"]);
      else for (const id of Object.values(theirs)) expect(JSON.stringify([name, outcome])).not.toContain(id);
    }
  }
});

test("every route with an id checks whose it is", () => {
  for (const [name, route] of Object.entries(ROUTES)) {
    const isOpen = ACCESS[name].rank !== "operator" && route.includes(":id") && !route.includes("/installs/");
    if (isOpen) expect([name, ACCESS[name].names?.id]).toEqual([name, expect.any(String)]);
  }
});

test("only the operator names a path, a URL or a command, and only an owner loosens an agent", async () => {
  const { tenants, ourAgent, ourThread } = await startTenants();
  const refused = [
    ["owner", "createWorkspace", { directory: "/tmp" }],
    ["owner", "createWorkspace", { owner: "them" }],
    ["owner", "createAgent", { runtime: "puppet", workspace: { network: "public" } }],
    ["owner", "createAgent", { runtime: "puppet", command: "sh" }],
    ["owner", "updateAgent", { id: ourAgent.id, baseUrl: "http://127.0.0.1:1" }],
    ["owner", "updateAgent", { id: ourAgent.id, command: "sh" }],
    ["owner", "listThreads", { owner: "them" }],
    ["agent", "createThread", { agentId: ourAgent.id, owner: "them" }],
    ["thread", "updateThread", { id: ourThread.id, permissionMode: "all" }],
    ["thread", "startTurn", { id: ourThread.id, prompt: "x", metadata: { admin: true } }],
    ["thread", "startTurn", { id: ourThread.id, prompt: "x", canAsk: true }],
    ["thread", "startTurn", { id: ourThread.id, prompt: "x", replyTarget: "elsewhere" }],
  ];
  for (const [rank, name, input] of refused) {
    await expect(tenants[rank].call(name, input), name).rejects.toMatchObject({ code: "forbidden" });
  }
  expect((await tenants.owner.createAgent({ runtime: "puppet" })).owner).toBe("us");
});

test("a thread's token chats as its actor, until it is revoked or expires", async () => {
  const { drover, url, ourThread, tenants, puppet } = await startTenants();
  const turn = await (await tenants.thread.getThread(ourThread.id)).prompt("hi", { actor: "the boss" });
  (await puppet.next()).end({ text: "hello" });
  expect(await turn.result()).toMatchObject({ actor: "visitor", text: "hello" });

  for (const expiresInSeconds of [3600, 2]) {
    const { id, token } = await drover.createToken({ threadId: ourThread.id, expiresInSeconds });
    const events = connect({ url, token }).feed("followThread", { id: ourThread.id })[Symbol.asyncIterator]();
    await events.next();
    if (expiresInSeconds > 2) await drover.revokeToken(id);
    await expect(collect(events)).rejects.toMatchObject({ code: "unauthorized" });
  }
});

test("a key that was given to one agent cannot be moved to another by its owner's token", async () => {
  const { drover, tenants, ourAgent } = await startTenants();
  const { id, credentialId } = await drover.createAgent({ runtime: "puppet", owner: "us", apiKey: "the-operators" });
  const forbidden = { code: "forbidden" };
  await expect(tenants.owner.createAgent({ runtime: "puppet", credentialId })).rejects.toMatchObject(forbidden);
  await expect(tenants.owner.call("updateAgent", { id: ourAgent.id, credentialId })).rejects.toMatchObject(forbidden);
  expect(await tenants.owner.call("updateAgent", { id, credentialId })).toMatchObject({ credentialId });
});

test("a token's actor stands on a command, and its wait for a turn ends when it expires", async () => {
  const commands = { list: async () => [{ name: "review", description: "", kind: "turn" }] };
  const { drover, url, thread } = await startPuppetShow({ transport: "http", capabilities: { commands } });
  const { token } = await drover.createToken({ threadId: thread.id, actor: "visitor", expiresInSeconds: 2 });
  const visitor = connect({ url, token });
  const { turnId: id } = await visitor.call("runCommand", { id: thread.id, name: "review" });
  await expect(visitor.call("getTurn", { id, wait: 20 })).rejects.toMatchObject({ code: "unauthorized" });
  expect(await drover.call("getTurn", { id })).toMatchObject({ actor: "visitor" });
});
