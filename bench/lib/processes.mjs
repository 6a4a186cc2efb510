import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const MS_PER_TICK = 10;
const QUIET_MS = 40;
const PATIENCE_MS = 3000;

/** The process and all below it. */
export function treeOf(root) {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = pids.map((pid) => [pid, Number(statOf(pid)[1])]);
  const from = (pid) => [pid, ...parents.flatMap(([child, parent]) => (parent === pid ? from(child) : []))];
  return from(root);
}

/** In MiB. `Pss` splits each shared page among its users, so it adds up over processes. */
export function memoryOf(pids, field = "Pss") {
  return sum(pids, (pid) => mebibytesIn(read(pid, "smaps_rollup"), field));
}

/** In MiB: the sum of the most that each has had resident. */
export function peakMemoryOf(pids) {
  return sum(pids, (pid) => mebibytesIn(read(pid, "status"), "VmHWM"));
}

export function cpuMsOf(pids) {
  return sum(pids, (pid) => Number(statOf(pid)[11] ?? 0) + Number(statOf(pid)[12] ?? 0)) * MS_PER_TICK;
}

export function nameOf(pid) {
  return read(pid, "comm").trim();
}

/** Waits until this part's other processes are at rest, so that no contestant pays for what another left to do. */
export async function settle() {
  const others = () => cpuMsOf(treeOf(process.pid).slice(1));
  const deadline = Date.now() + PATIENCE_MS;
  for (let before, now = others(); now !== before && Date.now() < deadline; [before, now] = [now, others()]) {
    await sleep(QUIET_MS);
  }
}

export function killTree(root) {
  for (const pid of treeOf(root)) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // It went with its parent.
    }
  }
}

/** The fields after the name: the state, the parent, and so on. */
function statOf(pid) {
  return read(pid, "stat").split(") ").at(-1).split(" ");
}

/** Empty for a process that is gone. */
function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

function sum(items, figureOf) {
  return items.reduce((total, item) => total + figureOf(item), 0);
}

function mebibytesIn(text, field) {
  return Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(text)?.[1] ?? 0) / 1024;
}
