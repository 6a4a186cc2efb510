import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchDir } from "../support/drover.ts";
import { descendantsOf } from "../support/serve.ts";
import { RUNTIMES, startFickleModel } from "./run/model.ts";
import { bridgesOf, descriptorsOf, residentMb } from "./support/processes.ts";
import { startService } from "./support/service.ts";

const isLong = process.env.LONG_RUN !== undefined;
const TURNS = Number(process.env.LONG_RUN ?? 100);
/** A CLI's turn costs far more than the loop's. */
const CLI_SHARE = 0.02;
const STRETCHES = 10;
const THREAD = ["say", "run", "stall", ...Array(7).fill("say")];
const LANES = isLong ? 2 : 1;

/** How much each may rise from the highest of three early readings to the lowest of the last three. */
// V8 enlarges the bridge's young generation in steps of up to 16 MB.
const SLACK = { heapMb: 1, buffersMb: 1, descriptors: 4, processes: 2, bridgeMb: 24, bridgeDescriptors: 6 };

/** A leak lifts all the later readings. A cache or a pool that is still filling is left out with the first two. */
function rising(readings) {
  const [earlier, later] = [readings.slice(2, 5), readings.slice(-3)];
  return Object.keys(SLACK).filter((name) => {
    const of = (some) => some.map((reading) => reading[name]);
    return !(Math.min(...of(later)) - Math.max(...of(earlier)) <= SLACK[name]);
  });
}

test.each(isLong ? RUNTIMES : ["loop"])(
  "%s: memory, descriptors and processes stay flat",
  { timeout: 3_600_000 },
  async (runtime) => {
    const base = await scratchDir();
    // The pool of idle processes then fills within the first readings.
    await writeFile(join(base, "config.mjs"), "export default { processes: { maxIdle: 3 } };");
    const service = await startService({ dataDir: join(base, "data"), args: ["--config", join(base, "config.mjs")] });
    const agent = await service.drover.createAgent((await startFickleModel(runtime)).agent);
    const turnsPerStretch = (TURNS * (runtime === "loop" ? 1 : CLI_SHARE)) / STRETCHES;
    const readings = [];
    let turns = 0;

    /** One approved command, one interrupt, and plain turns, under a subscriber that leaves without a word. */
    async function converse() {
      const thread = await agent.createThread();
      const leaving = new AbortController();
      await service.request(`/v1/threads/${thread.id}/events`, { signal: leaving.signal });
      for (const kind of THREAD) {
        const turn = await thread.prompt(`${kind}-${turns++}!`);
        for await (const event of turn) {
          if (event.status === "pending") await service.drover.decide(event.decisionId, { approve: true });
          if (kind === "stall" && event.type === "text_delta") await turn.interrupt();
        }
        expect((await turn.result()).error).toBeUndefined();
      }
      leaving.abort();
    }

    for (let stretch = 0; stretch < STRETCHES; stretch += 1) {
      for (let made = 0; made < turnsPerStretch; made += LANES * THREAD.length)
        await Promise.all(Array.from({ length: LANES }, converse));
      await service.hangUp();
      const [bridge] = bridgesOf(service.pid());
      readings.push({
        turns,
        ...(await service.memory()),
        residentMb: residentMb(service.pid()),
        descriptors: descriptorsOf(service.pid()).length,
        processes: descendantsOf(service.pid()).length,
        bridgeMb: residentMb(bridge),
        bridgeDescriptors: descriptorsOf(bridge).length,
        agentsMb: descendantsOf(bridge).reduce((sum, pid) => sum + (residentMb(pid) || 0), 0),
      });
    }
    const rounded = JSON.parse(JSON.stringify(readings, (_, value) => Number(value.toFixed?.(2)) || value));
    if (isLong) console.table(rounded);
    expect(rising(readings), JSON.stringify(rounded)).toEqual([]);
  },
);

test("a reading that rises, or is missing, is noticed", () => {
  for (const [name, slack] of Object.entries(SLACK)) {
    const flat = Object.fromEntries(Object.keys(SLACK).map((each) => [each, 5]));
    const readings = Array.from({ length: STRETCHES }, (_, index) => ({ ...flat, [name]: (index * slack) / 2 }));
    expect(rising(readings)).toEqual([name]);
    expect(rising(readings.map(() => ({ ...flat, [name]: Number.NaN })))).toEqual([name]);
  }
});
