// A stdio MCP server whose one tool puts a form to the user and returns the outcome.
require("node:fs").writeFileSync("server-started", "");

const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const requestedSchema = { type: "object", properties: { age: { type: "integer" } }, required: ["age"] };
let callId;

require("node:readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    const { id, method, params, result } = JSON.parse(line);
    if (method === "initialize") {
      const serverInfo = { name: "forms", version: "1" };
      send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
    } else if (method === "tools/list") {
      send({ id, result: { tools: [{ name: "ask_age", inputSchema: { type: "object" } }] } });
    } else if (method === "tools/call") {
      callId = id;
      send({ id: "form", method: "elicitation/create", params: { message: "How old?", requestedSchema } });
    } else if (id === "form") {
      send({ id: callId, result: { content: [{ type: "text", text: JSON.stringify(result) }] } });
    } else if (id !== undefined) {
      send({ id, error: { code: -32601, message: "Method not found" } });
    }
  });
