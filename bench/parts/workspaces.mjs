/** What a workspace costs: its start beside `podman run`, a large file's memory, and change tracking. */

import { createHash, randomBytes } from "node:crypto";
import { execa } from "execa";
import { streamTurn } from "../lib/http.mjs";
import { interleaved, timed } from "../lib/measure.mjs";
import { startModel } from "../lib/model.mjs";
import { peakMemoryOf, settle, treeOf } from "../lib/processes.mjs";
import { repositoryOf } from "../lib/project.mjs";
import { HELLO, runCommand, slowly } from "../lib/prompts.mjs";
import { table, target } from "../lib/report.mjs";
import { agentInput } from "../lib/runtimes.mjs";
import { startService } from "../lib/service.mjs";

/** scripts/install-engine.sh makes it. */
const IMAGE = "localhost/drover-test-base";
const THINKING_MS = 600;

const service = await startService();
await start();
await largeFile();
await tracking();
await service.close();

/** A workspace is ready when it has answered from inside. Each measure begins with no workspace at all. */
async function start() {
  const bubblewrap = (use) => async () => {
    const started = performance.now();
    const workspace = await service.drover.createWorkspace({ backend: "bubblewrap" });
    await use(workspace);
    const ms = performance.now() - started;
    await workspace.delete();
    return { ms };
  };
  const starts = {
    ready: bubblewrap((workspace) => workspace.listFiles(".")),
    "a first command's exit": bubblewrap(async (workspace) => {
      if ((await workspace.exec("true")).exitCode !== 0) throw new Error("The command failed.");
    }),
  };
  const podman = async () => ({
    ms: await timed(() => execa("podman", ["run", "--rm", "--pull=never", "--network=none", IMAGE, "true"])),
  });
  const hasImage = !(await execa("podman", ["image", "exists", IMAGE], { reject: false })).failed;
  const rows = await interleaved({ ...starts, ...(hasImage && { "podman run": podman }) }, { samples: 15 });
  table("A new bubblewrap workspace", rows);
  if (!hasImage) return console.log("Left out: podman run. It needs scripts/install-engine.sh.");
  for (const name of Object.keys(starts))
    target(name, rows[name].ms / rows["podman run"].ms, { atMost: 0.5, unit: "of podman run" });
}

async function largeFile() {
  const workspace = await service.drover.createWorkspace();
  const rows = {};
  for (const mebibytes of [256, 1024]) {
    const [sent, received, block] = [createHash("sha1"), createHash("sha1"), randomBytes(2 ** 20)];
    async function* content() {
      for (let index = 0; index < mebibytes; index += 1) {
        const chunk = Buffer.from(block);
        chunk.writeUInt32BE(index);
        sent.update(chunk);
        yield chunk;
      }
    }
    const upMs = await timed(() => workspace.writeFile("large", content()));
    const downMs = await timed(async () => {
      for await (const chunk of await workspace.readFile("large")) received.update(chunk);
    });
    if (sent.digest("hex") !== received.digest("hex")) throw new Error("The file came back changed.");
    rows[`${mebibytes} MiB`] = {
      "up, MiB/s": (mebibytes * 1000) / upMs,
      "down, MiB/s": (mebibytes * 1000) / downMs,
      "peak MiB": peakMemoryOf(treeOf(service.pid)),
    };
  }
  await workspace.delete();
  table("A file over HTTP", rows);
  const growth = rows["1024 MiB"]["peak MiB"] / rows["256 MiB"]["peak MiB"];
  target("four times the file", growth, { atMost: 1.25, unit: "times the memory" });
}

async function tracking() {
  const [model, directory] = await Promise.all([startModel(), repositoryOf(50_000)]);
  const threads = {};
  for (const [name, trackChanges] of Object.entries({ on: true, off: false })) {
    const input = { ...agentInput("codex", model), approvals: "allow", workspace: { directory, trackChanges } };
    threads[name] = await (await service.drover.createAgent(input)).createThread();
  }
  async function compare(prompt, options) {
    const { on, off } = await interleaved(threads, options, async ({ id }) => {
      await settle();
      const started = performance.now();
      let text;
      await streamTurn(service, id, prompt, () => (text ??= performance.now() - started));
      return { text, end: performance.now() - started };
    });
    return { "first text, on": on.text, "first text, off": off.text, "end, on": on.end, "end, off": off.end };
  }
  const rows = {
    "no tool, instant model": await compare(HELLO, { samples: 15, warmUps: 5 }),
    "a command, instant model": await compare(runCommand(1), { samples: 3 }),
    [`no tool, ${THINKING_MS} ms model`]: await compare(slowly(HELLO, THINKING_MS), { samples: 3 }),
    [`a command, ${THINKING_MS} ms model`]: await compare(slowly(runCommand(1), THINKING_MS), { samples: 3 }),
  };
  table("Change tracking in 50,000 files, ms", rows);
  for (const [name, row] of Object.entries(rows).filter(([kind]) => kind.startsWith("no tool"))) {
    target(`first text, ${name}`, row["first text, on"] / row["first text, off"], { atMost: 1.05, unit: "times" });
  }
}
