import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test } from "vitest";
import { ROUTES } from "../../src/api/routes.ts";
import { connect } from "../../src/client/index.ts";
import { collect } from "../support/drover.ts";
import { startPuppetShow, TOKEN } from "../support/puppet.ts";

async function startService() {
  const show = await startPuppetShow({ transport: "http" });
  const send = (path, { headers, ...init } = {}) =>
    fetch(show.url + path, { ...init, headers: { authorization: `Bearer ${TOKEN}`, ...headers } });
  return { ...show, send };
}

const idsIn = (text) => [...text.matchAll(/^id: (\d+)$/gm)].map(([, id]) => Number(id));

test("every route needs the token, but for health and the API's description", async () => {
  const { url } = await startService();
  for (const route of Object.values(ROUTES)) {
    const [method, path] = route.split(" ");
    for (const headers of [{}, { authorization: "Bearer wrong" }]) {
      const response = await fetch(url + path, { method, headers });
      expect([route, response.status, (await response.json()).code]).toEqual([route, 401, "unauthorized"]);
    }
  }
  for (const path of ["/healthz", "/openapi.json"]) expect((await fetch(url + path)).status).toBe(200);
});

test.each([
  ["POST", "/v1/agents", '{"apiKey":"sk-secret" "x"', 400, /^The body is not valid JSON( \(at position \d+\))?\.$/],
  ["POST", "/v1/agents", "[]", 400, /JSON object/],
  ["POST", "/v1/agents", "", 400, /runtime: is required/],
  ["POST", "/v1/agents", `{"metadata":${"[".repeat(9999)}${"]".repeat(9999)}}`, 400, /nests deeper/],
  ["POST", "/v1/threads/x/turns", '{"prompt":" "}', 400, /prompt: give either/],
  ["POST", "/v1/threads/x/turns", '{"promt":"hi"}', 400, /promt/],
  ["POST", "/v1/threads/x/turns", '\ufeff{"prompt":"hi"}', 404, /no thread "x"/],
  ["GET", "/v1/threads?limit=many", undefined, 400, /limit/],
  ["GET", "/v1/threads/%00", undefined, 400, /control characters/],
  ["GET", "/v1/threads/%zz", undefined, 400, /not a valid url/],
  ["GET", "/v1/threads/x/events", undefined, 404, /no thread/],
  ["GET", "/v2/nothing", undefined, 404, /no route/],
])("%s %s is refused with its cause (%#)", async (method, path, body, status, detail) => {
  const { send } = await startService();
  const response = await send(path, { method, body });
  expect(response.headers.get("content-type")).toContain("application/problem+json");
  expect(await response.json()).toMatchObject({
    status,
    code: expect.any(String),
    detail: expect.stringMatching(detail),
  });
});

test("a turn does not depend on the connection that streams it, and its stream resumes after any event", async () => {
  const { send, thread, puppet } = await startService();
  const hangUp = new AbortController();
  const headers = { accept: "text/event-stream" };
  const response = await send(`/v1/threads/${thread.id}/turns`, {
    method: "POST",
    body: '{"prompt":"go"}',
    headers,
    signal: hangUp.signal,
  });
  const input = await puppet.next();
  hangUp.abort();
  for (let n = 0; n < 600; n += 1) input.emit({ type: "runtime_event", name: "tick", data: n });
  input.end();

  const events = response.headers.get("content-location");
  const resumed = await (await send(`${events}?after=1`, { headers: { "last-event-id": "10" } })).text();
  expect(idsIn(resumed)).toEqual(Array.from({ length: 592 }, (_, index) => index + 11));
  expect(resumed).toContain('"status":"completed"');
  expect((await send(`/v1/threads/${thread.id}/events?after=9999`)).status).toBe(400);
});

test("the client misses and repeats nothing over a connection that keeps breaking", async () => {
  const { url, thread, puppet } = await startService();
  const flaky = createServer((client) => {
    const service = dial(Number(new URL(url).port), "127.0.0.1");
    let allowance = 3000;
    client.pipe(service).on("data", (chunk) => {
      client.write(chunk.subarray(0, Math.max(allowance, 0)));
      allowance -= chunk.length;
      if (allowance < 0) client.end();
    });
    for (const side of [client, service]) side.on("error", () => {}).on("close", () => service.destroy());
  }).listen(0, "127.0.0.1");
  await once(flaky, "listening");
  onTestFinished(() => void flaky.close());

  const remote = connect({ url: `http://127.0.0.1:${flaky.address().port}/v1/`, token: `${TOKEN}\n` });
  const turn = await (await remote.getThread(thread.id)).prompt("go");
  const events = collect(turn);
  const input = await puppet.next();
  for (let n = 0; n < 100; n += 1) input.emit({ type: "runtime_event", name: "雪", data: n });
  input.end();
  expect((await events).map(({ id }) => id)).toEqual(Array.from({ length: 102 }, (_, index) => index + 1));
});

test("a service that is not there is a clear error", async () => {
  const { url, embedded } = await startService();
  await embedded.close();
  await expect(connect({ url, token: TOKEN }).listRuntimes()).rejects.toMatchObject({
    code: "service_unreachable",
    message: expect.stringContaining("ECONNREFUSED"),
  });
});

test("replies and events are as the OpenAPI document describes them", async () => {
  const { send, agent, thread, exchange } = await startService();
  const [turn] = await exchange("hello", "hi");
  const document = await (await send("/openapi.json")).json();
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  const problems = (path, type, value) => {
    const { schema } = document.paths[path].get.responses[200].content[type];
    ajv.validate({ ...schema, components: document.components }, value);
    return ajv.errors;
  };

  const ids = { agents: agent.id, threads: thread.id, turns: turn.id, workspaces: agent.workspaceId };
  for (const [kind, id] of Object.entries(ids)) {
    expect(problems(`/v1/${kind}/{id}`, "application/json", await (await send(`/v1/${kind}/${id}`)).json())).toBeNull();
  }
  expect(problems("/v1/runtimes", "application/json", await (await send("/v1/runtimes")).json())).toBeNull();
  for (const event of await collect(turn))
    expect(problems("/v1/turns/{id}/events", "text/event-stream", event)).toBeNull();
  expect(problems("/v1/turns/{id}/events", "text/event-stream", { type: "text_delta" })).not.toBeNull();
});

test("the OpenAPI document has the adapters' routes, with their parameters and replies", async () => {
  const { send, thread } = await startService();
  const { paths } = await (await send("/openapi.json")).json();
  const bodyOf = (path) => paths[path].post.requestBody.content["application/json"].schema.required;
  expect(bodyOf("/v1/threads/{id}/ai-sdk")).toEqual(["messages"]);
  expect(bodyOf("/v1/threads/{id}/ag-ui")).toEqual(["threadId", "runId", "messages"]);
  const { parameters, responses } = paths["/v1/threads/{id}/ai-sdk/{chatId}/stream"].get;
  expect(parameters).toMatchObject(["id", "chatId"].map((name) => ({ name, in: "path", required: true })));
  expect(responses).toHaveProperty(`${(await send(`/v1/threads/${thread.id}/ai-sdk/chat/stream`)).status}`);
});

test("an EventSource that has all of a turn is told not to come back", async () => {
  const { send, exchange } = await startService();
  const [turn] = await exchange("hello", "hi");
  const { id } = (await collect(turn)).at(-1);
  const resume = (after) => send(`/v1/turns/${turn.id}/events`, { headers: { "last-event-id": `${after}` } });
  expect(idsIn(await (await resume(id - 1)).text())).toEqual([id]);
  expect((await resume(id)).status).toBe(204);
});
