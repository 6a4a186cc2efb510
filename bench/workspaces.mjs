// What a workspace costs: its start beside `podman run`, a large file's memory, and change tracking in a large project.
//   npm run build && node bench/workspaces.mjs [start] [file] [tracking] [--samples N] [--runtime NAME] [--json]
// `start` needs the image of scripts/install-engine.sh, and `tracking` needs the runtime's CLI (`drover setup`).
import { createHash, randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { createDrover } from "agent-drover";
import { connect } from "agent-drover/client";
import { startScriptedModel } from "agent-drover/testing";
import { execa } from "execa";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    samples: { type: "string", default: "15" },
    runtime: { type: "string", default: "codex" },
    files: { type: "string", default: "50000" },
    image: { type: "string", default: "localhost/drover-test-base" },
    json: { type: "boolean" },
  },
});

const MIB = 2 ** 20;
const THINKING_MS = 600;
const base = mkdtempSync(join(tmpdir(), "drover-bench-"));
const drover = await createDrover({ dataDir: join(base, "data"), standby: false });

const round = (value) => Number(value.toFixed(2));
const median = (values) => round(values.toSorted((a, b) => a - b)[values.length >> 1]);

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Each contestant returns its figures. They take turns to go first, and the first round only warms up. */
async function interleaved(contestants) {
  const entries = Object.entries(contestants).map(([name, measure]) => ({ name, measure, samples: [] }));
  for (let index = 0; index <= Number(flags.samples); index += 1) {
    for (const { measure, samples } of index % 2 ? entries : entries.toReversed()) samples.push(await measure());
  }
  const medians = ([_warmUp, ...samples]) =>
    Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]));
  return Object.fromEntries(entries.map(({ name, samples }) => [name, medians(samples)]));
}

/** From nothing to the exit of a first command, with default settings. */
async function start() {
  const { bubblewrap, podman } = await interleaved({
    async bubblewrap() {
      let workspace;
      const ms = await timed(async () => {
        workspace = await drover.createWorkspace({ backend: "bubblewrap" });
        if ((await workspace.exec("true")).exitCode !== 0) throw new Error("The command failed.");
      });
      await workspace.delete();
      return { ms };
    },
    podman: async () => ({
      ms: await timed(() => execa("podman", ["run", "--rm", "--pull=never", "--network=none", flags.image, "true"])),
    }),
  });
  return {
    "first command": { bubblewrapMs: bubblewrap.ms, podmanMs: podman.ms, ratio: round(bubblewrap.ms / podman.ms) },
  };
}

/** Up and down over HTTP. The client and the service share this process, so its memory is that of both. */
async function file() {
  const token = randomBytes(16).toString("hex");
  const client = connect({ ...(await drover.listen({ token })), token });
  const workspace = await client.createWorkspace({ backend: "bubblewrap" });
  const rows = {};
  for (const mebibytes of [256, 1024]) {
    const [sent, received, block] = [createHash("sha1"), createHash("sha1"), randomBytes(MIB)];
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
    const bridgeKib = (await workspace.exec("awk '/VmHWM/ { print $2 }' /proc/$PPID/status")).stdout;
    rows[`${mebibytes} MiB`] = {
      upMibPerSecond: Math.round((mebibytes * 1000) / upMs),
      downMibPerSecond: Math.round((mebibytes * 1000) / downMs),
      peakMib: Math.round(process.resourceUsage().maxRSS / 1024),
      bridgePeakMib: Math.round(Number(bridgeKib) / 1024),
    };
  }
  await workspace.delete();
  await client.close();
  return rows;
}

async function largeRepository() {
  const directory = join(base, "project");
  for (let index = 0; index < Number(flags.files); index += 1) {
    const folder = join(directory, `package-${index % 50}`, `module-${index % 2500}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file-${index}.js`), `export const value = ${index};\n`.repeat(40));
  }
  const git = (...args) =>
    execa("git", ["-c", "user.name=Bench", "-c", "user.email=bench@bench.invalid", ...args], { cwd: directory });
  await git("init");
  await git("-c", "core.bigFileThreshold=1", "add", ".");
  await git("commit", "--quiet", "--message=Start");
  return directory;
}

/** A real CLI on the scripted model, with `trackChanges` on and off. */
async function tracking() {
  const exported = await import(`../dist/drivers/${flags.runtime}/scripting.js`);
  const scripting = Object.values(exported).find(({ calls }) => calls);
  const model = await startScriptedModel({
    routes: scripting.routes,
    async script(request) {
      const aside = scripting.aside?.(request);
      if (aside || request.toolResults.length > 0) return aside ?? { text: "Done." };
      if (request.prompt.includes("THINK")) await sleep(THINKING_MS);
      const toolCalls = request.prompt.includes("ACT") ? [scripting.calls.exec("date +%N > changed")] : undefined;
      return { text: "Hello.", toolCalls };
    },
  });
  const directory = await largeRepository();
  const threads = {};
  for (const [name, trackChanges] of [
    ["on", true],
    ["off", false],
  ]) {
    const workspace = { backend: "bubblewrap", directory, trackChanges };
    const agent = await drover.createAgent({
      ...scripting.agent(model.url),
      apiKey: "made-up",
      approvals: "allow",
      workspace,
    });
    threads[name] = await agent.createThread();
  }

  async function turn(name, prompt) {
    const started = performance.now();
    const running = await threads[name].prompt(prompt);
    let textMs;
    for await (const { type } of running) if (type === "text_delta") textMs ??= performance.now() - started;
    const endMs = performance.now() - started;
    const { status, error } = await running.result();
    if (status !== "completed") throw new Error(error?.message);
    const { files } = name === "on" ? await running.changes() : {};
    if (files && files.length !== Number(prompt.includes("ACT"))) throw new Error(`${files.length} files changed.`);
    return { textMs, endMs };
  }
  const row = ({ on, off }) => ({
    textOnMs: round(on.textMs),
    textOffMs: round(off.textMs),
    textRatio: round(on.textMs / off.textMs),
    endOnMs: round(on.endMs),
    endOffMs: round(off.endMs),
  });
  const compare = async (prompt) =>
    row(await interleaved({ on: () => turn("on", prompt), off: () => turn("off", prompt) }));

  const rows = { "no tool, instant model": await compare("Hi") };
  rows["first tool ever (one sample)"] = row({
    off: await turn("off", "THINK ACT"),
    on: await turn("on", "THINK ACT"),
  });
  rows[`no tool, ${THINKING_MS} ms model`] = await compare("THINK");
  rows[`one tool, ${THINKING_MS} ms model`] = await compare("THINK ACT");
  rows["one tool, instant model"] = await compare("ACT");
  await model.close();
  return rows;
}

try {
  const results = { machine: `${cpus().length} x ${cpus()[0].model}, Node ${process.version}` };
  if (!flags.json) console.log(results.machine);
  for (const [name, measure] of Object.entries({ start, file, tracking })) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    results[name] = await measure();
    if (!flags.json) console.table(results[name]);
  }
  if (flags.json) console.log(JSON.stringify(results, null, 2));
} finally {
  await drover.close();
  rmSync(base, { recursive: true, force: true });
}
