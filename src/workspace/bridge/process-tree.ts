import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export const TAG_VARIABLE = "DROVER_PROCESS";

export interface Tree {
  /** Matches every tag that starts with it. */
  readonly tag: string;
  readonly leader?: { readonly pid: number; readonly running: boolean };
}

interface ProcessRow {
  readonly pid: number;
  readonly parent: number;
  readonly session: number;
  readonly environment: string;
}

/**
 * Ends a process and all that came from it, and resolves when they are gone. A descendant may have left the process
 * group and lost its parent, so it is known by any one of its parent, its session and the tag in its environment.
 */
export async function killTree({ tag, leader }: Tree): Promise<void> {
  let table = readTable();
  // A process that has the id of a leader which has exited is a stranger.
  const known = leader && (leader.running || !table.some((row) => row.pid === leader.pid));
  const members = new Set(known ? [leader.pid] : []);
  while (findMembers(table, members, `${TAG_VARIABLE}=${tag}`).filter(killOne).length > 0) {
    await sleep(5);
    table = readTable();
  }
}

function findMembers(table: readonly ProcessRow[], members: Set<number>, mark: string): number[] {
  for (let before = -1; before !== members.size; ) {
    before = members.size;
    for (const { pid, parent, session, environment } of table) {
      if (members.has(parent) || members.has(session) || environment.includes(mark)) members.add(pid);
    }
  }
  return table.map((row) => row.pid).filter((pid) => members.has(pid));
}

export function killOne(pid: number): boolean {
  try {
    return process.kill(pid, "SIGKILL");
  } catch {
    return false;
  }
}

function readTable(): ProcessRow[] {
  return process.platform === "linux" ? readProc() : readPs();
}

function readProc(): ProcessRow[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const [state, parent, , session] = statusFields(Number(pid));
      if (!state || state === "Z") return [];
      const environment = readIfThere(`/proc/${pid}/environ`);
      return { pid: Number(pid), parent: Number(parent), session: Number(session), environment };
    });
}

/** The fields of `/proc/PID/stat` from the state on. The state is empty for a process that is gone. */
export function statusFields(pid: number): string[] {
  const stat = readIfThere(`/proc/${pid}/stat`);
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

export function readIfThere(path: string): string {
  try {
    return readFileSync(path, "latin1");
  } catch {
    return "";
  }
}

/** macOS has no `/proc` and its `ps` shows no session id, so the group stands in. */
function readPs(): ProcessRow[] {
  const text = execFileSync("/bin/ps", ["-axEww", "-o", "pid=,ppid=,pgid=,state=,command="], { maxBuffer: 2 ** 28 });
  return [...text.toString().matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ](.*)$/gm)].map(([, pid, parent, group, rest]) => ({
    pid: Number(pid),
    parent: Number(parent),
    session: Number(group),
    environment: rest ?? "",
  }));
}
