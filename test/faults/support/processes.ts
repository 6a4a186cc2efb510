import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { descendantsOf } from "../../support/serve.ts";

/** What /proc says of a process. Empty once it is gone. */
export function procFile(pid: number, name: string) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch {
    return "";
  }
}

export const commandOf = (pid: number) => procFile(pid, "cmdline").replaceAll("\0", " ").trim();

export const residentMb = (pid: number, field = "VmRSS") =>
  Number(procFile(pid, "status").match(new RegExp(`${field}:\\s*(\\d+)`))?.[1]) / 1024;

export const bridgesOf = (service: number) =>
  descendantsOf(service).filter((pid) => commandOf(pid).startsWith("drover-bridge"));

/** What a process has open, without the descriptors that Node's event loop keeps for itself. */
export function descriptorsOf(pid: number) {
  return readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      const target = readlinkSync(`/proc/${pid}/fd/${fd}`).replace(/:\[\d+\]$/, "");
      return /^(anon_inode|\/dev\/null)/.test(target) ? [] : [target];
    } catch {
      return [];
    }
  });
}

/** The items that `before` does not account for. */
export function beyond(before: string[], after: string[]) {
  const unmatched = [...before];
  return after.filter((item) => !unmatched.includes(item) || !unmatched.splice(unmatched.indexOf(item), 1));
}

/** Looks until `find` finds nothing, for what gives no signal as it goes. Returns what is left when the time is up. */
export async function whatStays<Item>(find: () => Item[] | Promise<Item[]>, patienceMs = 20_000) {
  for (const deadline = Date.now() + patienceMs; ; await sleep(25)) {
    const found = await find();
    if (found.length === 0 || Date.now() > deadline) return found;
  }
}
