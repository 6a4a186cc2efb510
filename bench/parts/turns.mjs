/** A new thread, a follow-up and a long reply, beside the bare wire and the peers. */

import { CLIENT, HTTP, LIBRARY, PEERS, PREWARMED, STOCK_WIRE, WIRE, withContestants } from "../lib/contestants.mjs";
import { interleaved, mapValues } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { settle } from "../lib/processes.mjs";
import { BURST, HELLO } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { chosen } from "../lib/settings.mjs";

const NEW_THREAD_LEAD = { codex: 2.5, "claude-code": 5 };
/** A service that is in use has run its code often enough to have compiled it. */
const WARM_UP_TURNS = 15;

const model = await startModel();
for (const runtime of chosen(["codex", "claude-code", "grok", "opencode"])) {
  const peers = Object.keys(PEERS[runtime] ?? {});
  const names = [
    WIRE,
    ...(runtime === "codex" ? [STOCK_WIRE] : []),
    LIBRARY,
    HTTP,
    ...(peers.length > 0 ? [CLIENT, ...peers] : []),
  ];
  const rows = await withContestants(names, { runtime, model }, async (all) => {
    // OpenCode takes seconds to start, so only its follow-ups are measured.
    const measures = runtime === "opencode" ? [followUps] : [followUps, newThreads, firstTurns, bursts];
    const results = [];
    for (const measure of measures) results.push(await measure(all));
    return mapValues(all, (_, name) => Object.assign({}, ...results.map((result) => result[name])));
  });
  table(`${runtime}, ms`, rows);
  judge(runtime, rows, peers);
}

async function openThreads(contestants, turns) {
  const threads = {};
  for (const [name, { turn }] of Object.entries(contestants)) {
    for (let done = 0; done < turns; done += 1) threads[name] = (await turn(HELLO, threads[name])).thread;
  }
  return threads;
}

async function followUps(contestants) {
  const threads = await openThreads(contestants, WARM_UP_TURNS);
  return interleaved(contestants, { samples: 41 }, async ({ turn }, name) => {
    await settle();
    return { "follow-up": (await turn(HELLO, threads[name])).firstMs };
  });
}

function newThreads(contestants) {
  return interleaved(contestants, { samples: 9 }, async ({ turn, close }) => {
    await settle();
    const turns = [await turn(HELLO), await turn(HELLO)];
    for (const { thread } of turns) await close(thread);
    return { "new thread": turns[0].firstMs, "another at once": turns[1].firstMs };
  });
}

/** What a new thread would cost if opening it, and all of Drover, took no time. */
function firstTurns({ [WIRE]: wire }) {
  return interleaved({ [WIRE]: wire }, { samples: 9 }, async ({ open, turn, close }) => {
    const thread = await open();
    await settle();
    const { firstMs } = await turn(HELLO, thread);
    await close(thread);
    return { "opened ahead": firstMs };
  });
}

async function bursts({ "codex-sdk": _sendsNoDeltas, [PREWARMED]: _sameAsUnwarmed, ...contestants }) {
  const threads = await openThreads(contestants, 1);
  return interleaved(contestants, { samples: 5 }, async ({ turn }, name) => {
    const burst = () => settle().then(() => turn(BURST, threads[name]));
    // Now and then sandbox-agent 0.4 drops part of a flood.
    const { firstMs, lastMs } = await (name.startsWith("sandbox-agent") ? burst().catch(burst) : burst());
    return { "5,000 deltas": lastMs - firstMs };
  });
}

function judge(runtime, rows, peers) {
  const best = (column, names) => Math.min(...names.map((name) => rows[name][column]));
  for (const wire of [WIRE, STOCK_WIRE].filter((name) => name in rows)) {
    const over = (name) => rows[name]["follow-up"] - rows[wire]["follow-up"];
    target("follow-up through the library", over(LIBRARY), { atMost: 3, unit: `ms over the ${wire}` });
    target("follow-up over HTTP", over(HTTP), { atMost: 5, unit: `ms over the ${wire}` });
  }
  const { "5,000 deltas": burst, "new thread": newThread } = rows[HTTP];
  if (burst) target("5,000 deltas", burst / rows[WIRE]["5,000 deltas"], { atMost: 1.25, unit: "times the wire" });
  if (peers.length === 0) return;
  for (const name of peers.filter((peer) => peer.startsWith("sandbox-agent"))) {
    target("5,000 deltas", rows[name]["5,000 deltas"] / burst, { atLeast: 2, unit: `times as fast as ${name}` });
  }
  const unwarmed = peers.filter((name) => name !== PREWARMED);
  const lead = best("new thread", unwarmed) / newThread;
  const ceiling = best("new thread", unwarmed) / rows[WIRE]["opened ahead"];
  console.log(`        The CLI's own first turn leaves room for ${ceiling.toFixed(2)} times.`);
  target("new thread", lead, { atLeast: NEW_THREAD_LEAD[runtime], unit: "times as fast as the best unwarmed peer" });
}
