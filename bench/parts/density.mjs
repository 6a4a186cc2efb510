/** The memory of many open threads. Each has had a turn. */

import { HTTP, withContestants } from "../lib/contestants.mjs";
import { streamTurn } from "../lib/http.mjs";
import { mapValues, times } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { memoryOf, nameOf, settle, treeOf } from "../lib/processes.mjs";
import { HELLO, HOLD } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { agentInput } from "../lib/runtimes.mjs";
import { startService } from "../lib/service.mjs";
import { chosen } from "../lib/settings.mjs";

/** Open and active threads. OpenCode and Gemini CLI have few, because each takes seconds to start. */
const CROWD = {
  opencode: [3, 1],
  gemini: [3, 1],
  codex: [250, 5],
  "claude-code": [240, 5],
  grok: [250, 4],
  loop: [254, 4],
};

const model = await startModel();
await hundredOfClaude();
await thousand();

async function hundredOfClaude() {
  const rows = {};
  // One after the other, so that neither shares pages with the other's processes.
  for (const name of ["claude-agent-sdk", HTTP]) {
    rows[name] = await withContestants([name], { runtime: "claude-code", model }, async ({ [name]: contestant }) => {
      await times(100, 1, () => contestant.turn(HELLO));
      await settle();
      return usageOf(contestant.pids());
    });
  }
  table("100 Claude Code threads", rows);
  target("100 threads", rows[HTTP].MiB / rows["claude-agent-sdk"].MiB, { atMost: 0.25, unit: "of the SDK's memory" });
}

async function thousand() {
  const service = await startService();
  const toWake = [];
  for (const runtime of chosen(Object.keys(CROWD))) {
    const [open, active] = CROWD[runtime];
    const agent = await service.drover.createAgent(agentInput(runtime, model));
    async function useThread() {
      const thread = await agent.createThread();
      await streamTurn(service, thread.id, HELLO, () => {});
      return thread;
    }
    const threads = [await useThread(), ...(await times(open - 1, 2, useThread))];
    toWake.push(...threads.slice(0, active));
  }
  await times(toWake.length, 2, (index) => holdOpen(toWake[index]));
  await settle();
  const pids = treeOf(service.pid);
  const names = Object.fromEntries(pids.slice(1).map((pid) => [nameOf(pid), pid]));
  const rows = mapValues(names, (_, name) => usageOf(pids.slice(1).filter((pid) => nameOf(pid) === name)));
  table("1,000 threads, 20 active", { "drover serve": usageOf([service.pid]), ...rows, all: usageOf(pids) });
  target("1,000 threads", (memoryOf(pids) * 2 ** 20) / 1e9, { atMost: 2, unit: "GB" });
  await service.close();
}

async function holdOpen(thread) {
  for await (const { type } of await thread.prompt(HOLD)) if (type === "text_delta") return;
  throw new Error("A turn that was to stay open has ended.");
}

function usageOf(pids) {
  return { processes: pids.length, MiB: memoryOf(pids) };
}
