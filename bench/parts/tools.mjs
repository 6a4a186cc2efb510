/** A model's round with one host tool call, beside the same round on the wire with a bare MCP server. */

import { HTTP, WIRE, withContestants } from "../lib/contestants.mjs";
import { interleaved } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { settle } from "../lib/processes.mjs";
import { callTool } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { chosen } from "../lib/settings.mjs";

const EXTRA_CALLS = 10;

const model = await startModel();
const rows = {};
for (const runtime of chosen(["codex", "claude-code"])) {
  const result = await withContestants([WIRE, HTTP], { runtime, model, withTool: true }, (contestants) =>
    interleaved(contestants, { samples: 5, warmUps: 1 }, roundOf),
  );
  rows[runtime] = { [WIRE]: result[WIRE].ms, [HTTP]: result[HTTP].ms };
}
table("A round with a tool call, ms", rows);
for (const [runtime, row] of Object.entries(rows)) {
  target(runtime, row[HTTP] - row[WIRE], { atMost: 5, unit: "ms over the wire" });
}

/** The difference of two turns leaves out what a turn costs once. */
async function roundOf({ turn, close }) {
  const { thread } = await turn(callTool(1));
  await settle();
  const short = await turn(callTool(1), thread);
  await settle();
  const long = await turn(callTool(1 + EXTRA_CALLS), thread);
  await close(thread);
  return { ms: (long.firstMs - short.firstMs) / EXTRA_CALLS };
}
