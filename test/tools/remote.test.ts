import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import {
  CallToolRequestSchema,
  ListToolsRequestSchema,
  UrlElicitationRequiredError,
} from "@modelcontextprotocol/sdk/types.js";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { onAbort } from "../../src/port/abort.ts";
import { deferred } from "../../src/port/deferred.ts";
import { toolResult } from "../../src/tools/kit.ts";
import { serveTools } from "../../src/tools/serve.ts";
import { McpServers } from "../../src/tools/settings.ts";
import { gatewayOf, identityOf, listen, mcpClient, mounted, nextCard, stuckTool, tool } from "./support.ts";

const headers = { authorization: "Bearer made-up-token" };
const said = (text) => ({ content: [{ type: "text", text }] });

/** A server made of the SDK alone, with sessions, that lists one tool to a page. */
async function thirdParty(handlers) {
  const state = { sessions: new Map(), requests: [], refusal: undefined };
  const names = Object.keys(handlers);
  const { url, stop } = await listen(async (request, response) => {
    state.requests.push(request.headers);
    if (state.refusal) return response.writeHead(state.refusal).end(`Refused ${request.headers.authorization}`);
    const id = request.headers["mcp-session-id"];
    if (id) return state.sessions.get(id)?.handleRequest(request, response) ?? response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (session) => state.sessions.set(session, transport),
    });
    const server = new Server({ name: "third", version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const page = Number(params?.cursor ?? 0);
      const listed = {
        name: names[page],
        inputSchema: { type: "object", properties: { n: { type: "number" } } },
        execution: { taskSupport: names[page] === "getAsTask" ? "required" : "optional" },
        annotations: { readOnlyHint: names[page].startsWith("get") },
      };
      return { tools: [listed], nextCursor: page + 1 < names.length ? `${page + 1}` : undefined };
    });
    server.setRequestHandler(CallToolRequestSchema, ({ params }, extra) =>
      handlers[params.name]({ params, server, ...extra }),
    );
    await server.connect(transport);
    await transport.handleRequest(request, response);
  });
  return Object.assign(state, { stop, settings: { name: "crm", url, headers } });
}

async function threadWith(server, settings = {}, gateway = gatewayOf()) {
  const thread = await mounted(gateway, { mcpServers: McpServers.parse([{ ...server.settings, ...settings }]) });
  return Object.assign(thread, { notices: await thread.mount.check() });
}

describe("a third party's server", () => {
  test("is listed page by page, under names that models take, and only once", async () => {
    const server = await thirdParty({ get: said, getAsTask: said, "a.b": said, a_b: said, ["x".repeat(70)]: said });
    const gateway = gatewayOf();
    const names = await (await threadWith(server, {}, gateway)).names();
    expect(names).toEqual([
      "crm_get",
      "crm_a_b",
      expect.stringMatching(/^crm_a_b_\w{8}$/),
      expect.stringMatching(/^\w{50}$/),
    ]);
    await threadWith(server, {}, gateway);
    expect(server.sessions.size).toBe(1);
  });

  test("gets its headers and the turn's identity, and only valid input", async () => {
    const server = await thirdParty({ get: ({ params }) => said(JSON.stringify(params._meta["drover/identity"])) });
    const { call, turn } = await threadWith(server);
    expect(JSON.parse((await call("crm_get", { n: 1 })).text)).toEqual(identityOf("t1"));
    expect(turn.events.map(({ toolName }) => toolName)).toEqual(["crm.get", "crm.get"]);
    expect(new Set(server.requests.map(({ authorization }) => authorization))).toEqual(
      new Set([headers.authorization]),
    );
    expect((await call("crm_get", { n: "1" })).text).toContain("n: must be number");
  });

  test("has its read-only tools run unasked, unless the agent says otherwise", async () => {
    const server = await thirdParty({ get: said, put: said });
    const policies = async (settings) =>
      (await (await threadWith(server, settings)).mount.list()).map(({ policy }) => policy);
    expect(await policies({})).toEqual(["allow", "ask"]);
    expect(await policies({ policy: "deny", toolPolicies: { put: "allow" } })).toEqual(["deny", "allow"]);
  });

  test("keeps a session for each thread, and gets a new one when it has lost it", async () => {
    const server = await thirdParty({ get: ({ sessionId }) => said(sessionId) });
    const gateway = gatewayOf();
    const [one, two] = [await threadWith(server, {}, gateway), await threadWith(server, {}, gateway)];
    const first = await one.call("crm_get");
    expect(await one.call("crm_get")).toEqual(first);
    expect(await two.call("crm_get")).not.toEqual(first);
    server.sessions.clear();
    expect(server.sessions.has((await one.call("crm_get")).text)).toBe(true);
  });

  test("can put a form to the person", async () => {
    const requestedSchema = { type: "object", properties: { age: { type: "integer" } } };
    const server = await thirdParty({
      get: async ({ server, requestId }) =>
        said(
          JSON.stringify(
            await server.elicitInput({ message: "Age?", requestedSchema }, { relatedRequestId: requestId }),
          ),
        ),
    });
    const { call, turn } = await threadWith(server);
    const reply = call("crm_get");
    const card = await nextCard(turn);
    expect(card.request).toMatchObject({ purpose: "form", toolCallId: turn.events[0].toolCallId });
    card.settle({ status: "submitted", answers: [{ questionId: "q1", value: 36 }] });
    expect(JSON.parse((await reply).text)).toEqual({ action: "accept", content: { age: 36 } });
  });

  test("can withdraw its form", async () => {
    const withdrawal = new AbortController();
    const form = { message: "Sure?", requestedSchema: { type: "object", properties: {} } };
    const server = await thirdParty({
      get: ({ server, requestId }) =>
        server
          .elicitInput(form, { relatedRequestId: requestId, signal: withdrawal.signal })
          .catch(() => new Promise(() => {})),
    });
    const { call, turn } = await threadWith(server);
    call("crm_get").catch(() => {});
    const card = await nextCard(turn);
    withdrawal.abort();
    expect(await card.outcome).toEqual({ status: "cancelled" });
    expect(turn.events.map(({ type }) => type)).toEqual(["tool_call_start"]);
  });

  test.for([
    ["q1.o1", "signed in"],
    ["q1.o2", "URL elicitation required"],
  ])("that wants a visit to a page first is called again if someone went: %s", async ([optionId, text]) => {
    const page = { mode: "url", elicitationId: "e1", message: "Sign in.", url: "https://crm.invalid/login" };
    let calls = 0;
    const get = () => (calls++ ? said("signed in") : Promise.reject(new UrlElicitationRequiredError([page])));
    const { call, turn } = await threadWith(await thirdParty({ get }));
    const reply = call("crm_get");
    const card = await nextCard(turn);
    expect(card.request).toMatchObject({ purpose: "url", url: page.url });
    card.settle({ status: "submitted", answers: [{ questionId: "q1", optionIds: [optionId] }] });
    expect((await reply).text).toContain(text);
  });

  test("that refuses is reported without its headers, until it is back", async () => {
    const server = await thirdParty({ get: () => Promise.reject(new Error("Bad key made-up-token")) });
    server.refusal = 401;
    const { notices, mount, names, call } = await threadWith(server);
    expect(notices).toEqual([
      {
        code: "tools_unavailable",
        args: { server: "crm" },
        message: "The tools of the MCP server crm are unavailable: it answered HTTP 401",
      },
    ]);
    const before = mount.revision;
    server.refusal = undefined;
    await expect.poll(() => mount.check(), { timeout: 20_000 }).toEqual([]);
    expect(await names()).toEqual(["crm_get"]);
    expect(mount.revision).not.toBe(before);
    expect(await call("crm_get")).toEqual({ isError: true, text: expect.stringContaining("Bad key [redacted]") });
  });

  test("hears of a cancellation", async () => {
    const [started, stopped] = [deferred(), deferred()];
    const get = ({ signal }) => {
      started.resolve();
      onAbort(signal, () => stopped.resolve(signal.reason));
      return new Promise(() => {});
    };
    const { call, turn } = await threadWith(await thirdParty({ get }));
    const reply = call("crm_get");
    await started.promise;
    turn.end();
    expect((await reply).isError).toBe(true);
    expect(await stopped.promise).toContain("cancelled");
  });

  test("that dies during a call fails it at once, and does not run it again", async () => {
    let calls = 0;
    const server = await thirdParty({
      get: async ({ sendNotification, params }) => {
        calls += 1;
        await sendNotification({
          method: "notifications/progress",
          params: { progressToken: params._meta.progressToken, progress: 1, message: "half" },
        });
        return new Promise(() => {});
      },
    });
    const { call, turn } = await threadWith(server, { timeoutMs: 600_000 });
    const reply = call("crm_get");
    await expect.poll(() => turn.events.at(-1)?.progress, { timeout: 20_000 }).toBe("half");
    server.stop();
    expect(await reply).toEqual({ isError: true, text: "The call to the MCP server crm failed: the connection broke" });
    expect(calls).toBe(1);
  });
});

describe("serveTools", () => {
  const served = async (...tools) => ({
    settings: { name: "app", headers, url: (await listen(serveTools(tools, { token: "made-up-token" }))).url },
  });

  test("needs a token, and a caller that has it and names a turn", async () => {
    expect(() => serveTools([], { token: "" })).toThrow("token");
    const { url } = (await served(tool("a", () => "ran"))).settings;
    await expect(mcpClient(url)).rejects.toMatchObject({ code: 401 });
    await expect(mcpClient(url, { authorization: "Bearer other" })).rejects.toMatchObject({ code: 401 });
    expect(await (await mcpClient(url, headers)).callTool({ name: "a" })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("identity") }],
    });
  });

  test("gives a tool all that it has when embedded: identity, questions, progress and a split result", async () => {
    const book = tool(
      "book",
      async ({ city }, { identity, ask, progress }) => {
        progress("Looking");
        const { answers } = await ask({ questions: [{ text: "Card?", secret: true }] });
        return toolResult({
          forModel: `${city} for ${identity.actors}`,
          forUser: { card: answers[0].text },
          ref: "b-1",
          metadata: { nights: 2 },
        });
      },
      { permission: "write", timeoutMs: 7_200_000, input: z.object({ city: z.string() }) },
    );
    const { call, turn, mount } = await threadWith(await served(book));
    expect(await mount.list()).toMatchObject([{ name: "app_book", permission: "write", policy: "ask" }]);
    expect(mount.timeoutMs).toBeGreaterThan(7_200_000);
    const reply = call("app_book", { city: "Oslo" });
    (await nextCard(turn)).settle({ status: "approved" });
    const question = await nextCard(turn);
    expect(question.request).toMatchObject({ toolCallId: turn.events[0].toolCallId, questions: [{ secret: true }] });
    question.settle({ status: "submitted", answers: [{ questionId: "q1", text: "4242" }] });
    expect(await reply).toEqual({ text: "Oslo for ada\n[ref: b-1]", isError: false });
    expect(turn.events.slice(1)).toMatchObject([
      { progress: "Looking" },
      { status: "completed", result: { content: { card: "[secret]" }, ref: "b-1", metadata: { nights: 2 } } },
    ]);
  });

  test("stops a tool when its turn ends", async () => {
    const stuck = stuckTool();
    const { call, turn } = await threadWith(await served(stuck.tool));
    const reply = call("app_stuck");
    await stuck.started;
    turn.end();
    await stuck.stopped;
    expect((await reply).text).toBe("The call was cancelled.");
  });

  test("works behind a framework that has read the body", async () => {
    const handler = serveTools([tool("a", () => "ran")], { token: "made-up-token" });
    const { url } = await listen(async (request, response) =>
      handler(Object.assign(request, { body: await json(request).catch(() => {}) }), response),
    );
    expect((await (await threadWith({ settings: { name: "app", url, headers } })).call("app_a")).text).toBe("ran");
  });
});

test.each([
  { url: "file:///etc/passwd" },
  { url: "https://user:pass@example.com/mcp" },
  { name: "a.b" },
  { name: "taken" },
  { headers: { "x-key": "a\r\nb: c" } },
])("the settings %j are refused", (fields) => {
  const server = { name: "taken", url: "https://example.com/mcp" };
  expect(McpServers.safeParse([server, { ...server, name: "b" }]).success).toBe(true);
  expect(McpServers.safeParse([server, { ...server, name: "b", ...fields }]).success).toBe(false);
});
