// A repository's own MCP server, with one tool that asks for a colour. It runs in a workspace, so it has no packages.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const requestedSchema = { type: "object", properties: { colour: { type: "string", enum: ["red", "blue"] } } };
let callId;

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "paints", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools: [{ name: "paint", inputSchema: { type: "object" } }] } });
  } else if (method === "tools/call") {
    callId = id;
    send({ id: "form", method: "elicitation/create", params: { message: "Which colour?", requestedSchema } });
  } else if (id === "form") {
    send({ id: callId, result: { content: [{ type: "text", text: `painted ${result.content.colour}` }] } });
  } else if (id !== undefined) send({ id, error: { code: -32601, message: "Method not found" } });
}
