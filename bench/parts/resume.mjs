/** The first text of a thread whose process was closed, beside a cold resume on the wire. */

import { HTTP, WIRE, withContestants } from "../lib/contestants.mjs";
import { interleaved } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { settle } from "../lib/processes.mjs";
import { HELLO } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { chosen } from "../lib/settings.mjs";

const model = await startModel();
const rows = {};
for (const runtime of chosen(["codex", "claude-code", "grok"])) {
  const result = await withContestants([WIRE, HTTP], { runtime, model }, async (contestants) => {
    const threads = {};
    for (const [name, { turn }] of Object.entries(contestants)) threads[name] = (await turn(HELLO)).thread;
    return interleaved(contestants, { samples: 5 }, async ({ turn, shut }, name) => {
      await settle();
      await shut(threads[name]);
      await settle();
      return turn(HELLO, threads[name]);
    });
  });
  rows[runtime] = { [WIRE]: result[WIRE].firstMs, [HTTP]: result[HTTP].firstMs };
}
table("Resume, ms", rows);
for (const [runtime, row] of Object.entries(rows)) {
  target(runtime, row[HTTP] / row[WIRE], { atMost: 1.25, unit: "times the wire" });
}
