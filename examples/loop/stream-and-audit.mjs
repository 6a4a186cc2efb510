// A run as server-sent events for its user, and as lines of JSON, which hold no content, for an audit.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { LoopAgent } from "agent-drover/loop";
import { model } from "./model.mjs";

const agent = new LoopAgent({ model, sink: (event) => console.error(JSON.stringify(event)) });

const server = createServer(async (request, response) => {
  const left = new AbortController();
  response.on("close", () => left.abort()).writeHead(200, { "content-type": "text/event-stream" });
  const send = (name, data) => response.write(`event: ${name}\ndata: ${JSON.stringify(data)}\n\n`);
  const input = await text(request).catch(() => "");
  for await (const event of agent.stream({ input, signal: left.signal })) {
    if (event.type === "delta" && event.kind === "text") send("text", event.text);
    if (event.type === "model_retried") send("retry", event.round);
    if (event.type === "result") send("end", event.result.status);
  }
  response.end();
});

await once(server.listen(0, "127.0.0.1"), "listening");
const reply = await fetch(`http://127.0.0.1:${server.address().port}`, { method: "POST", body: "Say hello." });
console.log(await reply.text());
server.close();
