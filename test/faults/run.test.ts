import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { INVARIANTS, summarize, violations } from "./run/invariants.ts";
import { playFaultRun } from "./run/run.ts";
import { TAMPERINGS } from "./run/tamperings.ts";

const seed = process.env.LONG_RUN;
const size = seed ? { seed, operations: 1000, kills: 100 } : { seed: "1", operations: 60, kills: 5 };

test(`${size.operations} operations and ${size.kills} kills break no promise, and each check would notice`, {
  timeout: 3_600_000,
}, async () => {
  const run = await playFaultRun(size);
  const found = violations(run);
  const evidence = join(tmpdir(), `drover-faults-${size.seed}.json`);
  if (seed || found.length > 0) {
    writeFileSync(evidence, JSON.stringify({ ...run, heard: [...run.heard] }));
    console.log(summarize(run), `\nThe evidence is in ${evidence}`);
  }
  expect(found).toEqual([]);
  expect(run.done.disk).toBeGreaterThan(0);

  for (const [invariant, tamperings] of Object.entries(TAMPERINGS)) {
    for (const tamper of tamperings) {
      const copy = structuredClone(run);
      tamper(copy);
      expect([...INVARIANTS[invariant](copy)], `${invariant}: ${tamper}`).not.toEqual([]);
    }
  }
  expect(Object.keys(TAMPERINGS)).toEqual(Object.keys(INVARIANTS));
});
