import { deferred } from "agent-drover/driver";
import { LoopAgent, openAiCompatible } from "agent-drover/loop";
import { type ModelReply, startScriptedModel } from "agent-drover/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { rig, tool } from "./support.ts";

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
