import { once } from "node:events";
import { createServer } from "node:http";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished, vi } from "vitest";
import { onAbort } from "../../src/port/abort.ts";
import { deferred } from "../../src/port/deferred.ts";
import { silentLogger } from "../../src/port/log.ts";
import { ToolGateway } from "../../src/tools/gateway.ts";
import { defineTool } from "../../src/tools/kit.ts";

export const identityOf = (threadId) => ({
  agentId: "a1",
  threadId,
  turnId: "u1",
  workspaceId: "w1",
  actors: ["ada"],
  platform: "slack",
  metadata: { tenant: 7 },
});

export const tool = (name, run, rest = {}) =>
  defineTool({ name, description: `The ${name} tool.`, permission: "read", run, ...rest });

/** A tool that runs until it is stopped. */
export function stuckTool(rest = {}) {
  const [started, stopped] = [deferred(), deferred()];
  const run = (_input, { signal }) => {
    started.resolve();
    onAbort(signal, stopped.resolve);
    return new Promise(() => {});
  };
  return { tool: tool("stuck", run, rest), started: started.promise, stopped: stopped.promise };
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { url: `http://127.0.0.1:${server.address().port}/mcp`, server, stop };
}

export async function mcpClient(url, headers?) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  return client;
}

export function gatewayOf(tools = []) {
  const gateway = new ToolGateway({
    tools,
    log: silentLogger,
    decisionTimeoutMs: 600_000,
    outputLimit: { maxBytes: 1000, maxLines: 100 },
  });
  onTestFinished(() => gateway.close());
  return gateway;
}

/** A running turn that records its events, and whose cards the test settles. */
export function fakeTurn(threadId = "t1") {
  const [events, cards, ended] = [[], [], new AbortController()];
  const show = (request, { signal }) => {
    const { promise, resolve } = deferred();
    onAbort(signal, () => resolve({ status: "cancelled" }));
    cards.push({ request, settle: resolve, outcome: promise });
    return promise;
  };
  return {
    events,
    cards,
    emit: (event) => events.push(event),
    approve: show,
    ask: show,
    identity: () => identityOf(threadId),
    signal: ended.signal,
    end: () => ended.abort(),
  };
}

/** A thread with a mount, a running turn, and the SDK's client in the place of a CLI. */
export async function mounted(gateway, { tools = [], mcpServers = [], threadId = "t1" }) {
  const { url, server } = await listen(undefined);
  const thread = { turn: fakeTurn(threadId) };
  const mount = gateway.mount({ tools, mcpServers, url, activeTurn: () => thread.turn });
  server.on("request", (request, response) => mount.handle(request, response));
  const client = await mcpClient(url);
  const call = async (name, input?, options?) => {
    const { content, isError } = await client.callTool({ name, arguments: input }, undefined, options);
    return { text: content[0].text, isError };
  };
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);
  return Object.assign(thread, { mount, client, call, names });
}

export const nextCard = (turn) => vi.waitUntil(() => turn.cards.shift(), { timeout: 30_000, interval: 2 });
