/** The relay alone: a fake agent in a workspace, the log, and server-sent events. */

import { setTimeout as sleep } from "node:timers/promises";
import { openEvents, streamTurn } from "../lib/http.mjs";
import { interleaved, percentile, timed, times } from "../lib/measure.mjs";
import { cpuMsOf, memoryOf, settle, treeOf } from "../lib/processes.mjs";
import { table, target } from "../lib/report.mjs";
import { startService, WITH_EXTRAS } from "../lib/service.mjs";

await flood();
await manyStreams();
await stalledSubscribers();

async function startRelay() {
  const service = await startService({ args: WITH_EXTRAS });
  const agent = await service.drover.createAgent({ runtime: "fake" });
  const run = (thread, order, onText = () => {}) => streamTurn(service, thread.id, JSON.stringify(order), onText);
  return { service, agent, run };
}

async function flood() {
  const { service, agent, run } = await startRelay();
  const order = { count: 300_000, size: 6 };
  async function measure() {
    const thread = await agent.createThread();
    const pids = treeOf(service.pid);
    const cpuBefore = cpuMsOf(pids);
    let received = 0;
    const ms = await timed(() => run(thread, order, (delta) => (received += delta.length)));
    if (received !== order.count * order.size) throw new Error("Deltas were lost.");
    const rate = (duration) => (order.count * 1000) / duration;
    return { "a second": rate(ms), "a second of CPU, all processes": rate(cpuMsOf(pids) - cpuBefore) };
  }
  const rows = await interleaved({ "one stream": measure }, { samples: 3 });
  table("Deltas", rows);
  target("one core", Math.min(...Object.values(rows["one stream"])), { atLeast: 100_000, unit: "deltas a second" });
  await service.close();
}

async function manyStreams() {
  const { service, agent, run } = await startRelay();
  const [streams, everyMs, count] = [200, 20, 400];
  const threads = await times(streams, 1, () => agent.createThread());
  await run(threads[0], { count: 1 });
  const delays = [];
  const note = (delta) => {
    const now = process.hrtime.bigint();
    for (const sent of delta.trim().split(" ")) delays.push(Number(now - BigInt(sent)) / 1e6);
  };
  // They begin over a second, as independent users would.
  await times(streams, streams, (index) => sleep(index * 5).then(() => run(threads[index], { count, everyMs }, note)));
  if (delays.length !== streams * count) throw new Error("Deltas were lost.");
  const row = { p50: percentile(delays, 0.5), p99: percentile(delays, 0.99), most: percentile(delays, 1) };
  table("From agent to client, ms", { "200 streams at 50 deltas a second": row });
  target("200 streams", row.p99, { atMost: 20, unit: "ms at p99" });
  await service.close();
}

/** Two services get the same turns of 2 MB each. On one, clients that never read follow the thread too. */
async function stalledSubscribers() {
  const [stalled, turns, order] = [10, 30, { count: 20_000, size: 100 }];
  const relays = { none: await startRelay(), [`${stalled} stalled`]: await startRelay() };
  for (const relay of Object.values(relays)) relay.thread = await relay.agent.createThread();
  const [plain, burdened] = Object.values(relays);
  const url = `${burdened.service.url}/v1/threads/${burdened.thread.id}/events`;
  const responses = await times(stalled, 1, () => openEvents(url, burdened.service));
  const rows = await interleaved(relays, { samples: turns }, async ({ run, thread }) => ({
    "ms a turn": await timed(() => run(thread, order)),
  }));
  await settle();
  for (const [name, { service }] of Object.entries(relays)) rows[name]["service MiB"] = memoryOf([service.pid]);
  table("Other subscribers", rows);
  const [without, withThem] = Object.values(rows);
  target("a reader beside them", withThem["ms a turn"] / without["ms a turn"], { atMost: 1.1, unit: "times as slow" });
  const each = (withThem["service MiB"] - without["service MiB"]) / stalled;
  target("a stalled subscriber that is 60 MB behind", each, { atMost: 5, unit: "MiB" });
  for (const response of responses) response.destroy();
  await Promise.all([plain.service.close(), burdened.service.close()]);
}
