import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { deferred } from "../../src/port/deferred.ts";
import { openToolServer } from "../../src/tools/mcp/server.ts";
import { gatewayOf, identityOf, listen, mcpClient, mounted, nextCard, stuckTool, tool } from "./support.ts";

const echo = tool("echo", ({ text }) => text, { input: z.object({ text: z.string() }) });
const whoami = tool("whoami", (_input, { identity }) => identity);
const deploy = tool("deploy", () => "deployed", {
  permission: "external",
  input: z.object({ to: z.string().optional() }),
});
const story = ({ events }) => events.map(({ type, status }) => status ?? type);
const post = (url, body, headers?) =>
  fetch(url, {
    method: "POST",
    body: typeof body === "string" ? body : JSON.stringify({ jsonrpc: "2.0", ...body }),
    headers,
  });

test("unknown and repeated names are refused", () => {
  expect(() => gatewayOf([echo]).check(["ehco"])).toThrow(
    expect.objectContaining({ code: "invalid_request", message: expect.stringContaining("echo") }),
  );
  expect(() => gatewayOf([echo]).check(["echo", { name: "echo", policy: "deny" }])).toThrow("twice");
  expect(() => gatewayOf([echo, echo])).toThrow("Two tools");
  expect(() => gatewayOf([{ ...echo, name: "search" }])).toThrow("search is the name of an agent's own tool");
});

test("a read tool runs unasked, and appears once in the stream", async () => {
  const { client, call, turn } = await mounted(gatewayOf([echo, whoami]), { tools: ["echo"] });
  expect((await client.listTools()).tools).toMatchObject([
    { name: "echo", inputSchema: { required: ["text"] }, annotations: { readOnlyHint: true } },
  ]);
  expect(await call("echo", { text: "é雪🚀" })).toEqual({ text: "é雪🚀", isError: false });
  const named = { toolCallId: turn.events[0].toolCallId, toolName: "echo" };
  expect(turn.events).toEqual([
    { type: "tool_call_start", ...named, input: { text: "é雪🚀" } },
    { type: "tool_call_end", ...named, status: "completed", result: { content: "é雪🚀" } },
  ]);
  await expect(call("whoami")).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("no tool named whoami"),
  });
});

test("the identity comes from the turn, whatever the request claims", async () => {
  const { client } = await mounted(gatewayOf([whoami]), { tools: ["whoami"] });
  const { content } = await client.callTool({
    name: "whoami",
    arguments: { threadId: "t2" },
    _meta: { "drover/identity": identityOf("t2") },
  });
  expect(JSON.parse(content[0].text)).toEqual(identityOf("t1"));
});

test("between turns tools can be listed but not called", async () => {
  const thread = await mounted(gatewayOf([whoami]), { tools: ["whoami"] });
  thread.turn = undefined;
  expect(await thread.names()).toEqual(["whoami"]);
  expect(await thread.call("whoami")).toEqual({
    isError: true,
    text: expect.stringContaining("while a turn is running"),
  });
});

test.each([
  [{ status: "approved" }, "completed", "deployed"],
  [{ status: "rejected", reason: "Not on Friday." }, "rejected", "The call was rejected. Not on Friday."],
  [{ status: "expired" }, "rejected", "Nobody approved the call in time."],
  [{ status: "cancelled" }, "cancelled", "The call was cancelled."],
])("any other tool asks first: %j", async (outcome, status, text) => {
  const { call, turn } = await mounted(gatewayOf([deploy]), { tools: ["deploy"] });
  const reply = call("deploy", { to: "prod" });
  const card = await nextCard(turn);
  expect(card.request).toEqual({ toolCallId: turn.events[0].toolCallId, toolName: "deploy", input: { to: "prod" } });
  card.settle(outcome);
  expect(await reply).toEqual({ text, isError: status !== "completed" });
  expect(story(turn)).toEqual(["tool_call_start", status]);
});

test("nobody is asked about an invalid, a denied or an already approved call", async () => {
  const { call, names, mount, turn } = await mounted(gatewayOf([deploy, whoami]), {
    tools: ["deploy", { name: "whoami", policy: "deny" }],
  });
  const approved = { signal: turn.signal, approved: true };
  expect(await names()).toEqual(["deploy"]);
  expect((await call("deploy", { to: 5 })).text).toContain("Invalid input");
  expect((await mount.call({ toolCallId: "c1", toolName: "whoami", input: {} }, approved)).isError).toBe(true);
  expect((await mount.call({ toolCallId: "c2", toolName: "deploy", input: {} }, approved)).text).toBe("deployed");
  expect(turn.cards).toEqual([]);
});

test("the policy allow skips the question, except in plan mode", async () => {
  const { call, turn } = await mounted(gatewayOf([deploy]), { tools: [{ name: "deploy", policy: "allow" }] });
  expect((await call("deploy")).text).toBe("deployed");
  turn.planMode = true;
  const reply = call("deploy");
  (await nextCard(turn)).settle({ status: "rejected" });
  expect((await reply).isError).toBe(true);
});

const endings = {
  "the CLI gives up": (_thread, giveUp) => giveUp.abort(),
  "the CLI hangs up": ({ client }) => client.close(),
  "the turn ends": ({ turn }) => turn.end(),
  "the mount is closed": ({ mount }) => mount[Symbol.dispose](),
};

test.each(Object.keys(endings))("when %s, a card is withdrawn and a running tool is stopped", async (ending) => {
  const stuck = stuckTool();
  const thread = await mounted(gatewayOf([deploy, stuck.tool]), { tools: ["deploy", "stuck"] });
  const giveUp = new AbortController();
  const replies = Promise.allSettled(
    ["deploy", "stuck"].map((name) => thread.call(name, {}, { signal: giveUp.signal })),
  );
  const [card] = await Promise.all([nextCard(thread.turn), stuck.started]);
  await endings[ending](thread, giveUp);
  await Promise.all([stuck.stopped, replies]);
  expect(await card.outcome).toEqual({ status: "cancelled" });
  await expect.poll(() => story(thread.turn)).toEqual(["tool_call_start", "tool_call_start", "cancelled", "cancelled"]);
});

test("two clients that use the same request id do not cancel each other", async () => {
  const { call, mount, turn } = await mounted(gatewayOf([deploy]), { tools: ["deploy"] });
  const [other, giveUp] = [await mcpClient(mount.url), new AbortController()];
  const kept = call("deploy");
  const keptCard = await nextCard(turn);
  other.callTool({ name: "deploy" }, undefined, { signal: giveUp.signal }).catch(() => {});
  const droppedCard = await nextCard(turn);
  giveUp.abort();
  await droppedCard.outcome;
  keptCard.settle({ status: "approved" });
  expect((await kept).text).toBe("deployed");
});

test("a long call sends progress, and the mount's time-out outlasts a person", async () => {
  const { promise, resolve } = deferred();
  const transport = await openToolServer({ list: async () => [], call: () => promise }, 5);
  onTestFinished(() => transport.close());
  const client = await mcpClient((await listen((request, response) => transport.handle(request, response))).url);
  const onprogress = ({ progress }) => progress === 3 && resolve({ text: "at last", isError: false });
  expect((await client.callTool({ name: "slow" }, undefined, { onprogress })).content[0].text).toBe("at last");
  expect((await mounted(gatewayOf([deploy]), { tools: ["deploy"] })).mount.timeoutMs).toBeGreaterThan(660_000);
});

test("20 threads that ask at once each get their own answer and identity", async () => {
  const gateway = gatewayOf([
    tool(
      "ask",
      async (_input, { ask, identity }) =>
        `${identity.threadId}:${(await ask({ questions: [{ text: "Name?" }] })).answers[0].text}`,
    ),
  ]);
  const threads = await Promise.all(
    Array.from({ length: 20 }, (_, n) => mounted(gateway, { tools: ["ask"], threadId: `t${n}` })),
  );
  const replies = threads.map(async ({ call }) => (await call("ask")).text);
  const cards = await Promise.all(threads.map(({ turn }) => nextCard(turn)));
  for (const [n, card] of [...cards.entries()].reverse())
    card.settle({ status: "submitted", answers: [{ questionId: "q1", text: `a${n}` }] });
  expect(await Promise.all(replies)).toEqual(threads.map((_, n) => `t${n}:a${n}`));
});

test("the revision follows the set of tools", async () => {
  const gateway = gatewayOf([echo, whoami]);
  const [a, b, c] = await Promise.all(
    [["echo"], ["echo"], ["echo", "whoami"]].map(async (tools) => (await mounted(gateway, { tools })).mount.revision),
  );
  expect([a === b, a === c]).toEqual([true, false]);
});

test("the endpoint answers what the CLIs probe with, and refuses bad requests", async () => {
  const { mount, call } = await mounted(gatewayOf([echo]), { tools: ["echo"] });
  expect(await (await post(mount.url, { id: 0, method: "server/discover" })).json()).toMatchObject({
    id: 0,
    error: { code: -32601 },
  });
  expect(await (await post(mount.url, { id: "1", method: "ping" })).json()).toEqual({
    jsonrpc: "2.0",
    id: "1",
    result: {},
  });
  const refused = [
    fetch(mount.url),
    post(mount.url, "{"),
    post(mount.url, "[]"),
    post(mount.url, " ".repeat(5 * 2 ** 20)),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([405, 400, 400, 413]);
  expect((await call("echo", { text: "still here" })).text).toBe("still here");
  mount[Symbol.dispose]();
  expect((await post(mount.url, { id: 1, method: "ping" })).status).toBe(404);
});
