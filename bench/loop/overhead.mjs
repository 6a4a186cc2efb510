// The cost of one round of a tool loop, in ours and in the AI SDK's, on the same instant in-process model.
//   npm run build && node bench/loop/overhead.mjs [--samples N] [--rounds 10,100,1000] [--json]
import { cpus } from "node:os";
import { parseArgs } from "node:util";
import { defineTool, LoopAgent } from "agent-drover/loop";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const { values: flags } = parseArgs({
  options: {
    samples: { type: "string", default: "5" },
    rounds: { type: "string", default: "10,100,1000" },
    json: { type: "boolean" },
  },
});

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
const rows = [];
for (const rounds of flags.rounds.split(",").map(Number)) rows.push(...(await measure(rounds)));

if (flags.json) console.log(JSON.stringify({ unit: "microseconds per round", rows }));
else {
  console.log(`Median microseconds per round. Node ${process.version}, ${cpus().length} x ${cpus()[0].model}`);
  console.table(rows);
}

/** The contestants take turns, and a different one goes first each time. CPU time holds on a busy machine too. */
async function measure(rounds) {
  const names = Object.keys(CONTESTANTS);
  const times = Object.fromEntries(names.map((name) => [name, []]));
  for (let turn = 0; turn < Number(flags.samples); turn += 1) {
    for (const name of names) times[name].push(await sample(CONTESTANTS[name], rounds));
    names.push(names.shift());
  }
  return ["wall", "cpu"].map((clock) => ({ rounds, clock, ...compare(times, clock) }));
}

function compare(times, clock) {
  const medians = Object.entries(times).map(([name, all]) => [
    name,
    Math.round(median(all.map((time) => time[clock]))),
  ]);
  const row = Object.fromEntries(medians);
  const ratio = (left, right) => Number((left / right).toFixed(3));
  return { ...row, runRatio: ratio(row.run, row.generateText), streamRatio: ratio(row.stream, row.streamText) };
}

async function sample(contestant, rounds) {
  const runs = Math.ceil(ROUNDS_PER_SAMPLE / rounds);
  toolRuns = 0;
  const [start, cpuStart] = [performance.now(), process.cpuUsage()];
  for (let run = 0; run < runs; run += 1) {
    if ((await contestant(scriptedModel(rounds), rounds)) !== "Done.") throw new Error("A run ended early.");
  }
  const elapsed = (performance.now() - start) * 1000;
  const { user, system } = process.cpuUsage(cpuStart);
  if (toolRuns !== runs * (rounds - 1)) throw new Error("A tool call was skipped.");
  return { wall: elapsed / (runs * rounds), cpu: (user + system) / (runs * rounds) };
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

function median(values) {
  return values.toSorted((left, right) => left - right)[values.length >> 1];
}
