import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { startScriptedModel } from "agent-drover/testing";
import { readPrompt, wordsFor } from "./prompts.mjs";
import { SCRIPTINGS } from "./runtimes.mjs";
import { API_KEY } from "./settings.mjs";

const TOOL = { name: "ping", description: "Answers.", inputSchema: { type: "object", properties: {} } };

/** The least that an MCP server can do: the bare wire's host tool. */
const MCP_ROUTES = {
  "GET /mcp": () => new Response("", { status: 405 }),
  "POST /mcp"({ body }) {
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return new Response("", { status: 202 });
    const serverInfo = { name: "drover", version: "1" };
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo },
      "tools/list": { tools: [TOOL] },
      "tools/call": { content: [{ type: "text", text: "pong" }] },
    }[method];
    return { jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "No such method." } }) };
  },
};

const urls = {};
for (const [runtime, scripting] of Object.entries(SCRIPTINGS)) {
  const script = (request) =>
    scripting.summarize?.(request, "So far.") ?? scripting.aside?.(request) ?? answer(request);
  const routes = { ...scripting.routes, ...MCP_ROUTES };
  urls[runtime] = (await startScriptedModel({ script, routes, apiKey: API_KEY, record: false })).url;

  async function answer({ prompt, toolResults, signal }) {
    const { verb, count, pauseMs } = readPrompt(prompt);
    if (pauseMs) await sleep(pauseMs);
    if (verb === "hold") return { text: holding(wordsFor(prompt), signal) };
    if (verb === "tool" && !toolResults.every((result) => result.includes("pong"))) throw new Error("A call failed.");
    if (toolResults.length < count) {
      if (verb === "tool") return { toolCalls: [scripting.calls.hostTool("drover", TOOL.name, {})] };
      if (verb === "exec") return { toolCalls: [scripting.calls.exec("date +%N > changed")] };
    }
    return { text: wordsFor(prompt) };
  }
}
process.send(urls);

async function* holding(words, signal) {
  yield* words;
  await once(signal, "abort");
}
