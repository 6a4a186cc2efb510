import { Readable } from "node:stream";
import { deferred } from "agent-drover/driver";
import { LoopAgent, openAiCompatible } from "agent-drover/loop";
import { type ModelReply, startScriptedModel } from "agent-drover/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { fakeModel, rig, tool } from "./support.ts";

const KEY = "made-up-value";
const NOW = { "retry-after": "0" };

async function serve(replies: ModelReply[], limits = {}, options = {}) {
  const server = await startScriptedModel({ apiKey: KEY, script: () => replies.shift() ?? { text: "done" } });
  onTestFinished(() => server.close());
  const model = openAiCompatible({ baseUrl: `${server.url}/v1`, apiKey: KEY, model: "m", ...limits });
  return { server, agent: new LoopAgent({ model, tools: [tool("look", () => "a cat")], ...options }) };
}

describe.each([
  ["whole", (agent) => agent.runDetailed("hi"), false],
  ["streamed", (agent) => agent.stream("hi").result, true],
])("a %s response", (_name, run, streamed) => {
  test("carries tools, results, reasoning and usage both ways", async () => {
    const usage = { inputTokens: 50, outputTokens: 5, cachedInputTokens: 40 };
    const replies = [
      { reasoning: "Hm.", toolCalls: [{ name: "look", input: {} }], usage },
      { text: "é雪🚀", stopReason: "max_tokens" },
    ];
    const { agent, server } = await serve(replies, {}, { maxOutputTokens: 77 });
    expect(await run(agent)).toMatchObject({
      text: "é雪🚀",
      stopReason: "max_tokens",
      usage: { inputTokens: 150, outputTokens: 15, cachedInputTokens: 40 },
    });
    expect(server.requests[1]).toMatchObject({
      streamed,
      tools: ["look"],
      toolResults: ["a cat"],
      body: { max_tokens: 77 },
    });
    expect(server.requests[1].body.messages[1].reasoning_content).toBe("Hm.");
  });

  test.each([
    [{ maxRequestBytes: 50 }, "maxRequestBytes", 0],
    [{ maxResponseBytes: 50 }, "maxResponseBytes", 1],
    [{ maxOutputTokens: 50 }, "maxOutputTokens", 0],
  ])("is refused past %j, and not retried", async (limits, name, requests) => {
    const { agent, server } = await serve([], limits, { maxOutputTokens: 51 });
    const { error } = await run(agent);
    expect(error).toMatchObject({
      reason: "model_failed",
      message: expect.stringContaining(name),
      cause: { code: "too_large" },
    });
    expect(server.requests).toHaveLength(requests);
  });
});

test.each([
  [{ status: 401, body: { error: { message: `Bad ${KEY}` } } }, "auth_required", 1],
  [{ status: 400, body: { error: { message: "The maximum context length is 8 tokens." } } }, "context_overflow", 1],
  [{ status: 307, headers: { location: "/v1/chat/completions" } }, "runtime_error", 1],
  [{ status: 429, headers: NOW }, "rate_limited", 3],
  [{ status: 429, headers: { "retry-after": "3600" } }, "rate_limited", 1],
  [{ status: 429, headers: { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" } }, "rate_limited", 1],
  [{ status: 429, headers: { "retry-after": "3600", "retry-after-ms": "1" } }, "rate_limited", 3],
  [{ status: 400, body: { error: { message: "API key not valid." } } }, "auth_required", 1],
  [{ status: 503, headers: NOW }, "runtime_error", 3],
])("the answer %j is %s after %d tries, and shows no key", async (error, code, tries) => {
  const { agent, server } = await serve(Array(9).fill({ error }));
  const aborted = (await agent.runDetailed("hi")).error;
  expect([aborted.reason, aborted.cause.code, server.requests.length]).toEqual(["model_failed", code, tries]);
  expect(aborted.message).not.toContain(KEY);
});

test("an endpoint that is gone is unreachable", async () => {
  const { agent, server } = await serve([], {}, { limits: { thinkRetries: 0 } });
  await server.close();
  expect((await agent.runDetailed("hi")).error.cause.code).toBe("endpoint_unreachable");
});

test("a stream that is cut is tried again, and says so", async () => {
  // Node 24's fetch drops what it holds unread when the connection breaks, so the cut waits until the text was seen.
  const seen = deferred();
  async function* text() {
    yield "Hal";
    await seen.promise;
  }
  const { agent } = await serve([{ text: text(), cut: true }]);
  const events = [];
  for await (const event of agent.stream("hi")) {
    if (event.type === "delta") seen.resolve();
    if (/delta|retried|result/.test(event.type)) events.push(event);
  }
  expect(events).toMatchObject([
    { text: "Hal" },
    { type: "model_retried" },
    { text: "done" },
    { result: { text: "done" } },
  ]);
});

test("call ids that an endpoint repeats are made distinct", async () => {
  const { messages } = await rig([[["read"]], [["read"]]]).agent.run("hi");
  const ids = messages.filter(({ role }) => role === "tool").map(({ callId }) => callId);
  expect(new Set(ids).size).toBe(2);
});

/** An agent whose endpoint answers each call with the next of `responses`: its chunks, written a byte at a time. */
async function serveChunks(responses: object[][], options = {}) {
  const bodies = [];
  const respond = ({ body }) => {
    const chunks = responses[Math.min(bodies.push(JSON.parse(body)), responses.length) - 1];
    const bytes = Buffer.from(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(""));
    return new Response(ReadableStream.from(Array.from(bytes, (byte) => Uint8Array.of(byte))));
  };
  vi.stubGlobal("fetch", async (_url, init) => respond(init));
  onTestFinished(() => void vi.unstubAllGlobals());
  const model = openAiCompatible({ baseUrl: "http://127.0.0.1/v1", apiKey: KEY, model: "m" });
  return { bodies, agent: new LoopAgent({ model, tools: [tool("look", () => "a cat")], ...options }) };
}

const last = (delta: object) => ({ choices: [{ delta, finish_reason: "stop" }] });

test("a character that is cut between reads arrives whole", async () => {
  const { agent } = await serveChunks([[last({ content: "é雪🚀" })]]);
  expect((await agent.stream("hi").result).text).toBe("é雪🚀");
});

test.each([
  [{ code: 401, message: "No." }, "auth_required", 1],
  [{ code: 429, message: "Later." }, "rate_limited", 2],
  [{ code: "rate_limit_exceeded", message: "Later." }, "rate_limited", 2],
  [{ code: "context_length_exceeded", message: "Less." }, "context_overflow", 1],
])("the error %j within a stream is %s after %d tries", async (error, code, tries) => {
  const { agent, bodies } = await serveChunks([[{ error }]], { limits: { thinkRetries: 1 } });
  expect([(await agent.stream("hi").result).error.cause.code, bodies.length]).toEqual([code, tries]);
});

test.each([undefined, { openaiCompatible: { reasoningEffort: "low" } }])(
  "with the provider options %j, a call goes back with its signature",
  async (providerOptions) => {
    const signed = { extra_content: { google: { thought_signature: "signed" } } };
    const call = { id: "c", type: "function", function: { name: "look", arguments: "{}" }, ...signed };
    const responses = [[last({ tool_calls: [{ index: 0, ...call }] })], [last({ content: "done" })]];
    const { agent, bodies } = await serveChunks(responses, { providerOptions });
    await agent.stream("hi").result;
    expect(bodies[1].messages[1].tool_calls).toEqual([call]);
  },
);

test("a provider gets back what it noted on its text, and an object for any call's input", async () => {
  const noted = { acme: { itemId: "m1" } };
  const model = fakeModel([
    [
      ["look", "null"],
      ["look", "[1]"],
    ],
  ]);
  async function doGenerate(request) {
    const { content, ...rest } = await model.doGenerate(request);
    return { ...rest, content: [{ type: "text", text: "Looking.", providerMetadata: noted }, ...content] };
  }
  await new LoopAgent({ model: { doGenerate } }).run("hi");
  expect(model.requests[1].prompt[1].content).toMatchObject([{ providerOptions: noted }, {}, {}]);
  expect(model.requests[1].prompt[1].content.map(({ input }) => input)).toEqual([undefined, {}, {}]);
});

test("a call that reports after its time-out and the run's end does not break the stream", async () => {
  const [release, reported] = [deferred(), deferred()];
  const { agent } = rig([[["read"]]], {
    limits: { toolTimeoutMs: 1 },
    stages: ({ act }) => ({ act: (...args) => release.promise.then(() => act(...args)) }),
    sink: ({ type }) => /^tool_f/.test(type) && reported.resolve(),
  });
  const stream = agent.stream("hi");
  await stream.result;
  release.resolve();
  await reported.promise;
  expect((await Readable.from(stream).toArray()).at(-1).type).toBe("result");
});
