import { mkdtempSync } from "node:fs";
import { join } from "node:path";

/** What `run.mjs` tells a part. */
export const settings = JSON.parse(process.env.BENCH_SETTINGS);

export const API_KEY = "a-made-up-key";
export const TOKEN = "a-made-up-token";

export function freshDirectory(name) {
  return mkdtempSync(join(settings.scratch, `${name}-`));
}

/** Those of a part's runtimes that `--runtime` names. */
export function chosen(runtimes) {
  return runtimes.filter((runtime) => settings.runtimes?.includes(runtime) ?? true);
}

/** With `--profile`, a Node process leaves a CPU profile as it exits. */
export function profileFlags(name) {
  const file = `${name}-${Date.now()}.cpuprofile`;
  return settings.profile ? ["--cpu-prof", `--cpu-prof-dir=${settings.profile}`, `--cpu-prof-name=${file}`] : [];
}
