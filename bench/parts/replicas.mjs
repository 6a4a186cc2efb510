/** A follow-up's first text on PostgreSQL, through the replica that owns the workspace and through another. */

import { POSTGRES_BIN, startPostgres } from "../../dist/bench.js";
import { streamTurn } from "../lib/http.mjs";
import { interleaved } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { settle } from "../lib/processes.mjs";
import { HELLO } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { agentInput } from "../lib/runtimes.mjs";
import { startService } from "../lib/service.mjs";

if (POSTGRES_BIN) await measure();
else console.log("Left out: it needs PostgreSQL's server programs.");

async function measure() {
  const [model, postgres] = await Promise.all([startModel(), startPostgres({ durable: true })]);
  const args = ["--database", postgres.url];
  const owner = await startService({ args });
  const other = await startService({ args, dataDir: owner.dataDir });
  const alone = await startService();
  const [shared, own] = await Promise.all(
    [owner, alone].map(({ drover }) => drover.createAgent(agentInput("codex", model))),
  );
  const ways = {
    "one service on SQLite": { service: alone, thread: await own.createThread() },
    "the owner": { service: owner, thread: await shared.createThread() },
    "another replica": { service: other, thread: await shared.createThread() },
  };
  // The first to use a workspace owns it.
  await firstText(ways["the owner"]);
  const rows = await interleaved(ways, { samples: 25, warmUps: 10 }, firstText);
  table("Codex, ms", rows);
  const added = rows["another replica"]["first text"] - rows["the owner"]["first text"];
  target("through another replica", added, { atMost: 10, unit: "ms more" });
  for (const service of [other, owner, alone, postgres]) await service.close();
}

async function firstText({ service, thread }) {
  await settle();
  const started = performance.now();
  let ms;
  await streamTurn(service, thread.id, HELLO, () => (ms ??= performance.now() - started));
  return { "first text": ms };
}
