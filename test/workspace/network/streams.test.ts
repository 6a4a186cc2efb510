import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { holdAtFirstTool } from "../../../src/workspace/network/tool-gate.ts";
import { replacing } from "../../../src/workspace/routes/replacing.ts";

const inChunksOf = (size, whole) =>
  Readable.from(whole.match(new RegExp(`.{1,${size}}`, "gs"))?.map((part) => Buffer.from(part)) ?? []);

/** What had been passed on each time the reply was held. */
async function holds(reply, size) {
  let passed = "";
  const seen = [];
  const watcher = { onRequest: () => {}, beforeTool: async () => void seen.push(passed) };
  for await (const chunk of holdAtFirstTool(inChunksOf(size, reply), watcher)) passed += chunk;
  expect(passed).toBe(reply);
  return seen;
}

test.each([
  '{"content_block":{"type":"tool_use","name":"sh"}}',
  '{"item":{"type":"function_call","name":"sh"}}',
  '{"item":{"name":"apply_patch","type": "custom_tool_call"}}',
  '{"delta":{"tool_calls":[{"index":0}]}}',
  '{"parts":[{"functionCall": {"name":"sh"}}]}',
])("a reply is held once, before the end of %s, however it is cut", async (call) => {
  const words = 'data: {"text":"hi"}\n\n';
  for (const size of [1, 2, 7, 30, 1000]) {
    const [passed, ...later] = await holds(`${words}data: ${call}\n\ndata: ${call}\n\n`, size);
    expect([passed.startsWith(words), passed.includes(call), later]).toEqual([true, false, []]);
  }
});

test("a reply that only speaks of tools is not held", async () => {
  const reply = {
    text: '{"type":"tool_use","tool_calls":[{}]}',
    tool_calls: [],
    function_call: null,
    parallel_tool_calls: true,
  };
  expect(await holds(JSON.stringify(reply), 9)).toEqual([]);
});

test("links are replaced wherever the chunks are cut", async () => {
  const texts = fc
    .array(fc.constantFrom("http://a.b/", "http://a", "http://axb/", "/", "h", " "))
    .map((parts) => parts.join(""));
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 30 }), async (whole, size) => {
    const replaced = await text(replacing(inChunksOf(size, whole), { "http://a.b/": "<$&>" }));
    expect(replaced).toBe(whole.replaceAll("http://a.b/", () => "<$&>"));
  });
  await fc.assert(property, { seed: 1 });
});
