/** One round of a tool loop, in ours and in the AI SDK's, on the same instant in-process model. */

import { defineTool, LoopAgent } from "agent-drover/loop";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";
import { interleaved, mapValues, timed } from "../lib/measure.mjs";
import { table, target } from "../lib/report.mjs";

/** A sample of short runs is repeated up to this many rounds, so that the clock and the collector even out. */
const ROUNDS_PER_SAMPLE = 1000;
const input = z.object({ n: z.number() });
const usage = { inputTokens: { total: 10 }, outputTokens: { total: 2 } };

let toolRuns = 0;
function double({ n }) {
  toolRuns += 1;
  return String(n * 2);
}
const ourTools = [defineTool({ name: "double", description: "Doubles.", permission: "read", input, run: double })];
const theirTools = { double: tool({ description: "Doubles.", inputSchema: input, execute: double }) };

const ours = (model, maxRounds) => new LoopAgent({ model, tools: ourTools, limits: { maxRounds } });
const theirs = (model, rounds) => ({ model, tools: theirTools, prompt: "Go.", stopWhen: stepCountIs(rounds) });

/** Each runs one conversation, and returns its last text. */
const CONTESTANTS = {
  run: async (model, rounds) => (await ours(model, rounds).run("Go.")).text,
  generateText: async (model, rounds) => (await generateText(theirs(model, rounds))).text,
  async stream(model, rounds) {
    const stream = ours(model, rounds).stream("Go.");
    for await (const _event of stream);
    return (await stream.result).text;
  },
  async streamText(model, rounds) {
    const stream = streamText(theirs(model, rounds));
    for await (const _part of stream.fullStream);
    return stream.text;
  },
};

for (const contestant of Object.values(CONTESTANTS)) await sample(contestant, 10);
const rows = {};
for (const rounds of [10, 100, 1000]) {
  const medians = await interleaved(CONTESTANTS, { samples: 7 }, (contestant) => sample(contestant, rounds));
  rows[`${rounds} rounds`] = mapValues(medians, ({ microseconds }) => microseconds);
}
table("A round, microseconds", rows);
const shares = Object.values(rows).flatMap((row) => [row.run / row.generateText, row.stream / row.streamText]);
target("at worst", Math.max(...shares), { atMost: 0.5, unit: "of the AI SDK's" });
const growth = ["run", "stream"].map((name) => rows["1000 rounds"][name] / rows["10 rounds"][name]);
target("a round of 1,000", Math.max(...growth), { atMost: 1.25, unit: "times a round of 10" });

async function sample(contestant, rounds) {
  const runs = Math.ceil(ROUNDS_PER_SAMPLE / rounds);
  toolRuns = 0;
  const ms = await timed(async () => {
    for (let run = 0; run < runs; run += 1) {
      if ((await contestant(scriptedModel(rounds), rounds)) !== "Done.") throw new Error("A run ended early.");
    }
  });
  if (toolRuns !== runs * (rounds - 1)) throw new Error("A tool call was skipped.");
  return { microseconds: (ms * 1000) / (runs * rounds) };
}

/** Calls the tool in every round but the last. It does not read the request, so all the time is the loop's. */
function scriptedModel(rounds) {
  let round = 0;
  function next() {
    round += 1;
    const call = { type: "tool-call", toolCallId: `c${round}`, toolName: "double", input: `{"n":${round}}` };
    const finishReason = { unified: round < rounds ? "tool-calls" : "stop" };
    return { content: [round < rounds ? call : { type: "text", text: "Done." }], finishReason, usage, warnings: [] };
  }
  return {
    specificationVersion: "v3",
    provider: "scripted",
    modelId: "scripted",
    supportedUrls: {},
    doGenerate: async () => next(),
    async doStream() {
      const { content, finishReason } = next();
      const parts = content.flatMap((part) =>
        part.type === "text"
          ? ["start", "delta", "end"].map((edge) => ({ type: `text-${edge}`, id: "t", delta: part.text }))
          : part,
      );
      return { stream: ReadableStream.from([...parts, { type: "finish", finishReason, usage }]) };
    },
  };
}
