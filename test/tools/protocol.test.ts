import { expect, test } from "vitest";
import { serveTools } from "../../src/tools/serve.ts";
import { gatewayOf, listen, mounted, nextCard, stuckTool, tool } from "./support.ts";

async function endpoint(served = tool("greet", () => "hello")) {
  const { mount } = await mounted(gatewayOf([served]), { tools: [served.name] });
  return (message, headers = {}) => {
    const body = typeof message === "string" ? message : JSON.stringify({ jsonrpc: "2.0", ...message });
    return fetch(mount.url, { method: "POST", headers, body });
  };
}

const PING = { id: 1, method: "ping" };
const clientInfo = { name: "test", version: "1" };
const initialize = (protocolVersion) => ({
  id: 1,
  method: "initialize",
  params: { protocolVersion, clientInfo, capabilities: {} },
});

test.for([
  ["a page's origin", PING, { origin: "https://elsewhere.invalid" }, 403, -32600],
  ["a local origin", PING, { origin: "http://localhost:6274" }, 200],
  ["an unknown version", PING, { "mcp-protocol-version": "1999-01-01" }, 400, -32600],
  ["an older version", PING, { "mcp-protocol-version": "2025-06-18" }, 200],
  ["a version that is still to be agreed", initialize("2999-01-01"), { "mcp-protocol-version": "2999-01-01" }, 200],
  ["broken JSON", "{", {}, 400, -32700],
  ["a call without a name", { id: 1, method: "tools/call", params: {} }, {}, 200, -32602],
  ["a cursor that was never given", { id: 1, method: "tools/list", params: { cursor: "2" } }, {}, 200, -32602],
])("%s gets the status and the code that MCP names", async ([, message, headers, status, code]) => {
  const response = await (await endpoint())(message, headers);
  expect([response.status, (await response.json()).error?.code]).toEqual([status, code]);
});

test("a request that its client cancels gets no reply", async () => {
  const stuck = stuckTool();
  const post = await endpoint(stuck.tool);
  const call = post({ id: 7, method: "tools/call", params: { name: "stuck" } });
  await stuck.started;
  await post({ method: "notifications/cancelled", params: { requestId: 7 } });
  await stuck.stopped;
  expect(await (await call).text()).not.toContain("data:");
});

test("a served tool that withdraws its card, and runs on, has it withdrawn at the gateway", async () => {
  const withdrawal = new AbortController();
  const asking = tool("asking", async (_input, { askCard }) => {
    const questions = [{ id: "q1", text: "Why?", kind: "text" }];
    await askCard({ purpose: "question", questions }, withdrawal);
    return new Promise(() => {});
  });
  const { url } = await listen(serveTools([asking], { token: "made-up" }));
  const mcpServers = [{ name: "own", url, headers: { authorization: "Bearer made-up" } }];
  const { call, turn, mount } = await mounted(gatewayOf(), { mcpServers });
  await mount.check();
  call("own_asking").catch(() => {});
  const card = await nextCard(turn);
  withdrawal.abort();
  expect(await card.outcome).toEqual({ status: "cancelled" });
  expect(turn.events.map(({ type }) => type)).toEqual(["tool_call_start"]);
});
