import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { spawnLines } from "./stdio.mjs";

/** One `claude` process for each thread. */
export function start({ launch, toolsUrl }) {
  const mcpServers = { drover: { type: "http", url: toolsUrl } };
  const toolArgs = toolsUrl ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : [];

  function open() {
    const id = randomUUID();
    const heard = new EventEmitter();
    const connect = (session) =>
      spawnLines({ ...launch, args: [...launch.args, ...toolArgs, "--permission-mode=default", session] }, (message) =>
        heard.emit(message.type, message),
      );
    let cli = connect(`--session-id=${id}`);
    heard.on("control_request", ({ request_id, request }) => {
      const response = { subtype: "success", request_id, response: { behavior: "allow", updatedInput: request.input } };
      cli.send({ type: "control_response", response });
    });
    async function shut() {
      await cli.end();
      cli = undefined;
    }
    async function prompt(text, onText) {
      cli ??= connect(`--resume=${id}`);
      heard.removeAllListeners("stream_event").on("stream_event", ({ event }) => onText(event.delta?.text));
      cli.send({ type: "user", message: { role: "user", content: [{ type: "text", text }] }, client_composed: true });
      await once(heard, "result");
    }
    return { prompt, shut, close: shut };
  }

  return { open };
}
