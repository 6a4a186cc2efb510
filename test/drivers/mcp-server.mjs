// A repository's own MCP server. Its one tool puts its input to the user as an elicitation, and returns the outcome.
// It runs in a workspace, so it has no packages.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let callId;

appendFileSync("server-pids", `${process.pid}\n`);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result, error } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "forms", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "elicit", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    callId = id;
    send({ id: "form", method: "elicitation/create", params: params.arguments });
  } else if (id === "form") {
    send({ id: callId, result: { content: [{ type: "text", text: JSON.stringify(result ?? error) }] } });
  } else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
}
