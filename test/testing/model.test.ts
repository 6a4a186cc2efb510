import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { type ModelScript, type ScriptedModel, startScriptedModel } from "../../src/testing/index.ts";

const IMAGE = "data:image/png;base64,AAAA";
/** The same conversation in each dialect: an old exchange, a prompt with an image, a tool call and its result. */
const DIALECTS = {
  responses: {
    path: "/v1/responses",
    body: {
      model: "m",
      stream: true,
      reasoning: { effort: "high" },
      tools: [{ type: "function", name: "sh" }],
      input: [
        { role: "developer", content: "rules" },
        { role: "user", content: "old" },
        { role: "assistant", content: [{ type: "output_text", text: "answer" }] },
        { role: "user", content: [{ text: "new" }, { image_url: IMAGE }] },
        { role: "assistant", content: "on it" },
        { type: "function_call", arguments: "{}" },
        { type: "function_call_output", output: "done" },
      ],
    },
  },
  chat: {
    path: "/v1/chat/completions",
    body: {
      model: "m",
      stream: true,
      reasoning_effort: "high",
      tools: [{ function: { name: "sh" } }],
      messages: [
        { role: "system", content: "rules" },
        { role: "user", content: "old" },
        { role: "assistant", content: "answer" },
        { role: "user", content: [{ text: "new" }, { image_url: { url: IMAGE } }] },
        { role: "assistant", content: null, tool_calls: [{ function: { arguments: "{}" } }] },
        { role: "tool", content: "done" },
      ],
    },
  },
  messages: {
    path: "/v1/messages?beta=true",
    body: {
      model: "m",
      stream: true,
      output_config: { effort: "high" },
      tools: [{ name: "sh" }],
      system: [{ text: "rules" }],
      messages: [
        { role: "user", content: "old" },
        { role: "assistant", content: "answer" },
        {
          role: "user",
          content: [{ text: "new" }, { type: "image", source: { media_type: "image/png", data: "AAAA" } }],
        },
        { role: "assistant", content: [{ text: "on it" }, { type: "tool_use", input: {} }] },
        { role: "user", content: [{ type: "tool_result", content: "done" }] },
      ],
    },
  },
  gemini: {
    path: "/v1beta/models/m:streamGenerateContent?alt=sse",
    body: {
      generationConfig: { thinkingConfig: { thinkingLevel: "high" } },
      tools: [{ functionDeclarations: [{ name: "sh" }] }],
      systemInstruction: { parts: [{ text: "rules" }] },
      contents: [
        { role: "user", parts: [{ text: "old" }] },
        { role: "model", parts: [{ text: "answer" }] },
        { role: "user", parts: [{ text: "new" }, { inlineData: { mimeType: "image/png", data: "AAAA" } }] },
        { role: "model", parts: [{ functionCall: { args: {} } }] },
        { role: "user", parts: [{ functionResponse: { response: { output: "done" } } }] },
      ],
    },
  },
};

let model: ScriptedModel;
let script: ModelScript;

beforeAll(async () => {
  const routes = { "GET /models": () => ({ data: [] }), "GET /gone": () => new Response("{}", { status: 410 }) };
  model = await startScriptedModel({ script: (request) => script(request), apiKey: "key", routes });
});
afterAll(() => model.close());

function post({ path, body }, { key = "key", signal } = {}) {
  const headers = { authorization: `Bearer ${key}` };
  return fetch(model.url + path, { method: "POST", headers, body: JSON.stringify(body), signal });
}

async function readUntil(response, word) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let seen = ""; !seen.includes(word); ) seen += (await reader.read()).value ?? expect.unreachable();
  return reader;
}

describe.each(Object.entries(DIALECTS))("%s", (dialect, call) => {
  test("reads the request into the neutral form", async () => {
    script = () => ({ reasoning: "hmm", text: ["one", "two"], toolCalls: [{ name: "sh", input: { cmd: "ls" } }] });
    expect(await (await post(call)).text()).toMatch(/hmm.*"one".*"two".*cmd.*ls/s);
    expect(model.requests.at(-1)).toMatchObject({
      dialect,
      model: "m",
      effort: "high",
      prompt: "new",
      toolResults: ["done"],
      tools: ["sh"],
      images: [IMAGE],
      text: expect.stringMatching(/^rules\nold\nanswer\nnew/),
    });
  });

  test("holds a stream open, and tells the script of a hang-up", async () => {
    const hungUp = deferred();
    script = ({ signal }) => ({
      text: (async function* () {
        signal.addEventListener("abort", hungUp.resolve);
        yield "early";
        await hungUp.promise;
      })(),
    });
    const reader = await readUntil(await post(call), "early");
    expect(model.requests.at(-1).signal.aborted).toBe(false);
    await reader.cancel();
    await hungUp.promise;
  });

  test("cuts a stream", async () => {
    script = () => ({ text: "half", cut: true });
    await expect((await post(call)).text()).rejects.toThrow("terminated");
  });

  test("refuses another key", async () => {
    expect((await post(call, { key: "other" })).status).toBe(401);
  });
});

test("a vendor's client reads the whole reply and its usage", async () => {
  script = () => ({ text: ["a", "b"], stopReason: "max_tokens", usage: { inputTokens: 7, outputTokens: 3 } });
  const client = createOpenAICompatible({ name: "scripted", baseURL: `${model.url}/v1`, apiKey: "key" })("m");
  const reply = await client.doGenerate({ prompt: [{ role: "user", content: [{ type: "text", text: "hi" }] }] });
  expect(reply).toMatchObject({
    content: [{ text: "ab" }],
    finishReason: { unified: "length" },
    usage: { inputTokens: { total: 7 }, outputTokens: { total: 3 } },
  });
});

test("sends scripted errors, and a script's own fault as a 400", async () => {
  script = () => ({ error: { status: 429, headers: { "retry-after": "9" } } });
  const limited = await post(DIALECTS.messages);
  expect([limited.status, limited.headers.get("retry-after")]).toEqual([429, "9"]);
  expect((await limited.json()).error.type).toBe("rate_limit_error");

  script = () => expect.unreachable("no such step");
  const broken = await post(DIALECTS.chat);
  expect([broken.status, await broken.text()]).toEqual([400, expect.stringContaining("no such step")]);
});

test("serves further routes and token counts", async () => {
  expect(await (await fetch(`${model.url}/api/v1/models`)).json()).toEqual({ data: [] });
  expect((await fetch(`${model.url}/gone`)).status).toBe(410);
  expect((await fetch(`${model.url}/other`)).status).toBe(404);
  const counted = await post({ path: "/v1/messages/count_tokens", body: { text: "12345" } });
  expect(await counted.json()).toEqual({ input_tokens: 4 });
});
