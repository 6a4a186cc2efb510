import { once } from "node:events";
import { Agent, request } from "node:http";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { createParser } from "eventsource-parser";

const agent = new Agent({ keepAlive: true, noDelay: true });

/** A thin client, so that the time is the server's. With a `body` it is a POST. */
export async function send(url, { token, body, accept = "application/json" } = {}) {
  const headers = { accept, "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const outgoing = request(url, { agent, headers, method: body ? "POST" : "GET" }).end(body && JSON.stringify(body));
  const [response] = await once(outgoing, "response");
  if (response.statusCode >= 400) throw new Error(`${url} answered ${response.statusCode}: ${await text(response)}`);
  return response;
}

export function openEvents(url, options) {
  return send(url, { ...options, accept: "text/event-stream" });
}

/** Resolves when the stream ends. */
export async function readEvents(response, onEvent) {
  const parser = createParser({ onEvent: ({ data }) => onEvent(JSON.parse(data)) });
  await once(response.setEncoding("utf8").on("data", parser.feed), "end");
}

/** Runs one turn of Drover's in one request. */
export async function streamTurn({ url, token }, threadId, prompt, onText) {
  let end;
  await readEvents(await openEvents(`${url}/v1/threads/${threadId}/turns`, { token, body: { prompt } }), (event) => {
    if (event.type === "text_delta") onText(event.delta);
    if (event.type === "agent_end") end = event;
  });
  checkCompleted(end);
}

export function checkCompleted(end) {
  if (end?.status !== "completed") throw new Error(`The turn did not complete: ${JSON.stringify(end)}`);
}

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}
