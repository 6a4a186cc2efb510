import { text } from "node:stream/consumers";
import { afterEach, expect, test, vi } from "vitest";
import { deferred } from "../../../src/port/deferred.ts";
import { Broker } from "../../../src/workspace/network/broker.ts";
import { THROUGH_PROXY } from "../suite/network.ts";
import { sh, useRig } from "../support.ts";

const KEY = "made-up/key+1";
const rig = useRig({ defaults: { backend: "bubblewrap" } });
afterEach(() => void vi.unstubAllEnvs());

async function startBroker(endpoint, { upstream = "", ...access } = {}) {
  const server = await rig.listen(endpoint);
  const faults = [];
  const spec = {
    upstream: upstream || `${server.url}/base`,
    routes: [{ method: "POST", path: "/chat/*" }],
    onFault: ({ failure }) => faults.push(failure),
  };
  const broker = new Broker(spec, { active: () => true, secret: async () => KEY, ...access });
  const { url } = await rig.listen((request, response) => broker.handle(request, response));
  const post = (path = "/chat/a", headers = { authorization: `Bearer ${broker.placeholder}` }) =>
    fetch(url + path, { method: "POST", headers, body: "question", redirect: "manual" });
  return { ...server, broker, post, faults };
}

test("the key takes the placeholder's place, and only where a key belongs", async () => {
  const { broker, post } = await startBroker(async (request, response) =>
    response.end(JSON.stringify({ ...request.headers, url: request.url, body: await text(request) })),
  );
  const reply = await post("/chat/a?x=1", { "x-api-key": broker.placeholder, "x-echo": broker.placeholder });
  expect(await reply.json()).toMatchObject({
    url: "/base/chat/a?x=1",
    body: "question",
    "x-api-key": KEY,
    "x-echo": broker.placeholder,
  });
});

test("nothing is forwarded off the declared routes, without the placeholder, or while the agent has no work", async () => {
  let [isActive, reached] = [true, 0];
  const { post } = await startBroker((_request, response) => response.end(String(++reached)), {
    active: () => isActive,
  });
  for (const path of ["/keys", "/chat/../keys", "/chat/..%2fkeys"]) expect((await post(path)).status).toBe(404);
  expect((await post("/chat/a", { authorization: "Bearer guess" })).status).toBe(401);
  isActive = false;
  expect([(await post()).status, reached]).toEqual([403, 0]);
});

test("a refused key is a final fault, and its echo is scrubbed", async () => {
  const { post, faults } = await startBroker((_request, response) =>
    response.writeHead(401, { "x-key": KEY }).end(JSON.stringify({ error: `${KEY} ${encodeURIComponent(KEY)}` })),
  );
  const reply = await post();
  expect([reply.headers.get("x-should-retry"), reply.headers.get("x-key")]).toEqual(["false", "[redacted]"]);
  expect(await reply.json()).toEqual({ error: "[redacted] [redacted]" });
  expect(faults).toMatchObject([{ code: "auth_required" }]);
});

test("a token that has lapsed is renewed once, unseen", async () => {
  const { post, faults } = await startBroker(
    async (request, response) =>
      response.writeHead(request.headers.authorization === "Bearer new" ? 200 : 401).end(await text(request)),
    { secret: async (refused) => (refused ? "new" : "old") },
  );
  expect([await (await post()).text(), faults]).toEqual(["question", []]);
});

test("a redirect is not followed, an endpoint that hangs up is a fault, and a passing error is not", async () => {
  const moved = await startBroker((_request, response) => response.writeHead(307, { location: "/elsewhere" }).end());
  const dead = await startBroker((request) => request.socket.destroy());
  const busy = await startBroker((_request, response) => response.writeHead(529).end());
  const replies = await Promise.all([moved, dead, busy].map(({ post }) => post()));
  expect(replies.map(({ status }) => status)).toEqual([502, 502, 529]);
  expect([moved, dead, busy].map(({ faults }) => faults[0]?.code)).toEqual([
    "endpoint_unreachable",
    "endpoint_unreachable",
    undefined,
  ]);
});

test("a reply's text passes at once, and its tool call only when the turn lets it", async () => {
  const [before, after] = ['data: {"text":"hello"}\n\ndata: {"type":', '"tool_use","id":"1"}\n\n'];
  const gate = deferred();
  const watcher = { onRequest: () => {}, beforeTool: () => gate.promise };
  const { post } = await startBroker((_request, response) => response.end(before + after), { watcher });
  const reader = (await post()).body.pipeThrough(new TextDecoderStream()).getReader();
  expect((await reader.read()).value).toBe(before);
  gate.resolve();
  expect((await reader.read()).value).toBe(after);
});

test("the broker and the egress proxy go through the company's proxy, with its password", async () => {
  const seen = [];
  const note = ({ method, url, headers }) =>
    seen.push(`${method} ${url} ${atob(headers["proxy-authorization"].slice(6))}`);
  const { post, server, port } = await startBroker((request, response) => note(request) && response.end("ok"), {
    upstream: "http://model.invalid",
  });
  server.on("connect", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", () => socket.end("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok"));
  });
  for (const name of ["http_proxy", "https_proxy"]) vi.stubEnv(name, `http://user:p%40ss@127.0.0.1:${port}`);
  vi.stubEnv("no_proxy", "unused.invalid");

  expect(await (await post()).text()).toBe("ok");
  const workspace = await rig.open({ network: ["site.invalid"] });
  const script = 'curl -s http://site.invalid/a; curl -ps http://site.invalid/b; echo " $https_proxy"';
  expect((await sh(workspace, script, THROUGH_PROXY)).stdout).toMatch(/^okok http:\/\/127\.0\.0\.1:\d+$/);
  expect(seen).toEqual([
    "POST http://model.invalid:80/chat/a user:p@ss",
    "GET http://site.invalid:80/a user:p@ss",
    "CONNECT site.invalid:80 user:p@ss",
  ]);
});
