/** `drover serve`, from its spawn to its first answer, and then at rest. */

import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../lib/http.mjs";
import { interleaved } from "../lib/measure.mjs";
import { memoryOf, settle } from "../lib/processes.mjs";
import { table, target } from "../lib/report.mjs";
import { startService } from "../lib/service.mjs";
import { freshDirectory } from "../lib/settings.mjs";

/** V8 gives back the garbage of a start after some 8 s of rest. */
const IDLE_MS = 15_000;

const used = freshDirectory("data");
const starts = { "a first start": () => measure(freshDirectory("data")), "a later start": () => measure(used) };
const rows = await interleaved(starts, { samples: 7 });
table("drover serve", rows);
const worst = (column) => Math.max(...Object.values(rows).map((row) => row[column]));
target("ready", worst("ready, ms"), { atMost: 500, unit: "ms" });
target("idle", await idleMegabytes(), { atMost: 100, unit: "MB" });

async function measure(dataDir) {
  const started = performance.now();
  const service = await startService({ dataDir });
  await text(await send(`${service.url}/v1/threads`, service));
  const readyMs = performance.now() - started;
  await settle();
  const megabytes = residentMegabytes(service);
  await service.close();
  return { "ready, ms": readyMs, "resident then, MB": megabytes };
}

async function idleMegabytes() {
  const service = await startService({ dataDir: used });
  await text(await send(`${service.url}/v1/threads`, service));
  await sleep(IDLE_MS);
  const megabytes = residentMegabytes(service);
  await service.close();
  return megabytes;
}

function residentMegabytes({ pid }) {
  return (memoryOf([pid], "Rss") * 2 ** 20) / 1e6;
}
