import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rmdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../../port/errors.ts";
import { Limits } from "../../spec.ts";
import { isRunning } from "../child.ts";
import { unenforceable } from "../limits.ts";

const CONTROLLERS = { memoryMb: "memory", processes: "pids", cpus: "cpu" } as const;
const CPU_PERIOD_US = 100_000;

export interface Cgroup {
  /** The file that counts what the memory limit has ended. */
  readonly memoryEvents?: string;
  add(pid: number): Promise<void>;
  remove(): Promise<void>;
}

/** Where a controller's groups for workspaces go. */
export interface Hierarchy {
  readonly version: 1 | 2;
  readonly parent: string;
}

/** Makes a control group with these limits, or throws `unsupported`. With no limits it touches nothing. */
export async function createCgroup(limits: Limits = {}): Promise<Cgroup> {
  const name = `drover-${process.pid}-${randomUUID().slice(0, 8)}`;
  const directories = new Set<string>();
  const remove = async (): Promise<void> =>
    void (await Promise.allSettled([...directories].map((path) => rmdir(path))));
  let memoryEvents: string | undefined;
  for (const limit of Limits.keyof().options) {
    const amount = limits[limit];
    if (amount === undefined) continue;
    try {
      const { version, parent } = await openHierarchy(CONTROLLERS[limit]);
      const directory = join(parent, name);
      await mkdir(directory, { recursive: true });
      directories.add(directory);
      for (const [file, value] of Object.entries(settingsFor(limit, amount, version))) {
        // A kernel that does not count swap has no file for it.
        if (!/swap|memsw/.test(file) || existsSync(join(directory, file)))
          await writeFile(join(directory, file), `${value}`);
      }
      if (limit === "memoryMb") memoryEvents = join(directory, version === 2 ? "memory.events" : "memory.oom_control");
    } catch (error) {
      await remove();
      throw unenforceable(
        limit,
        `Drover may not make a cgroup (${messageOf(error)}). Delegate one to it, or use docker`,
      );
    }
  }
  return {
    memoryEvents,
    add: async (pid) =>
      void (await Promise.all([...directories].map((path) => writeFile(join(path, "cgroup.procs"), `${pid}`)))),
    remove,
  };
}

function settingsFor(limit: keyof Limits, amount: number, version: 1 | 2): Record<string, string | number> {
  if (limit === "processes") return { "pids.max": amount };
  if (limit === "cpus") {
    const quota = Math.round(amount * CPU_PERIOD_US);
    if (version === 2) return { "cpu.max": `${quota} ${CPU_PERIOD_US}` };
    return { "cpu.cfs_period_us": CPU_PERIOD_US, "cpu.cfs_quota_us": quota };
  }
  const bytes = amount * 2 ** 20;
  if (version === 2) return { "memory.max": bytes, "memory.swap.max": 0 };
  return { "memory.limit_in_bytes": bytes, "memory.memsw.limit_in_bytes": bytes };
}

/** Takes the contents of `/proc/self/cgroup` and `/proc/self/mountinfo`. */
function findHierarchy(controller: string, membership: string, mountinfo: string): Hierarchy {
  const listed = `(?:\\S*,)?${controller}(?:,\\S*)?`;
  const legacy = new RegExp(`^\\d+:${listed}:(.*)$`, "m").exec(membership);
  const [, own] = legacy ?? /^0::(.*)$/m.exec(membership) ?? [];
  const type = legacy ? `cgroup \\S+ ${listed}$` : "cgroup2 ";
  const [, root, mountPoint] = new RegExp(`^(?:\\S+ ){3}(\\S+) (\\S+) .* - ${type}`, "m").exec(mountinfo) ?? [];
  if (!own || !root || !mountPoint) throw new Error(`no ${controller} controller is mounted`);
  // In version 2, a group with processes in it can have no children with limits, so workspaces go beside the service.
  return { version: legacy ? 1 : 2, parent: join(mountPoint, relative(root, legacy ? own : dirname(own))) };
}

async function openHierarchy(controller: string): Promise<Hierarchy> {
  const read = (name: string): Promise<string> => readFile(`/proc/self/${name}`, "utf8");
  const hierarchy = findHierarchy(controller, await read("cgroup"), await read("mountinfo"));
  const { version, parent } = hierarchy;
  if (version === 2) await writeFile(join(parent, "cgroup.subtree_control"), `+${controller}`);
  for (const name of await readdir(parent)) {
    const [, service] = /^drover-(\d+)-[\da-f]{8}$/.exec(name) ?? [];
    // The kernel refuses to remove a group that is in use.
    if (service && !isRunning(Number(service))) await rmdir(join(parent, name)).catch(() => {});
  }
  return hierarchy;
}
