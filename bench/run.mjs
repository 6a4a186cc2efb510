// npm run bench -- [PART...] [--samples N] [--runtime NAME]... [--profile DIRECTORY]
import { mkdtemp } from "node:fs/promises";
import { cpus, loadavg, tmpdir, totalmem } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { build } from "esbuild";
import { execa } from "execa";
import { NODE_BUNDLE } from "../scripts/bundle-package.mjs";

const USUAL = ["turns", "resume", "tools", "density", "relay", "scale", "serve", "replicas", "loop", "workspaces"];
const PARTS = [...USUAL, "features"];
/** No process outlives its part, and only loopback is there. No workspace could start under bubblewrap's own /proc. */
const CONFINED = [
  ...(process.getuid() === 0 ? [] : ["--map-current-user"]),
  ...["--pid", "--fork", "--mount-proc", "--kill-child"],
  ...["bwrap", "--dev-bind", "/", "/", "--unshare-net"],
];

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { samples: { type: "string" }, runtime: { type: "string", multiple: true }, profile: { type: "string" } },
});
const unknown = positionals.find((name) => !PARTS.includes(name));
if (unknown) throw new Error(`There is no part "${unknown}". Choose from: ${PARTS.join(", ")}.`);
if (flags.samples && !/^[1-9]\d*$/.test(flags.samples)) throw new Error("--samples must be a positive whole number.");

await build({ ...NODE_BUNDLE, entryPoints: ["bench/lib/internals.ts"], outfile: "dist/bench.js" });
const { removeTree } = await import("../dist/bench.js");
const programs = await (await import("./lib/set-up.mjs")).setUp();
const machine = `${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${machine}, Node ${process.version}, load ${loadavg()[0].toFixed(1)}`);
for (const part of positionals.length > 0 ? positionals : USUAL) await runPart(part);

async function runPart(part) {
  const scratch = await mkdtemp(join(tmpdir(), "drover-bench-"));
  const settings = {
    programs,
    scratch,
    samples: flags.samples && Number(flags.samples),
    runtimes: flags.runtime,
    profile: flags.profile && resolve(flags.profile),
  };
  const script = join(import.meta.dirname, "parts", `${part}.mjs`);
  console.log(`\n## ${part}`);
  const { failed, durationMs } = await execa("unshare", [...CONFINED, process.execPath, script], {
    env: { PATH: process.env.PATH, HOME: scratch, BENCH_SETTINGS: JSON.stringify(settings) },
    extendEnv: false,
    stdio: "inherit",
    reject: false,
  });
  await removeTree(scratch);
  console.log(`\n${part} ${failed ? "FAILED after" : "took"} ${Math.round(durationMs / 1000)} s.`);
  if (failed) process.exitCode = 1;
}
