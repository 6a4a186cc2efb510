import type { Stats } from "node:fs";
import { lstat, opendir, statfs } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Failure } from "../../port/errors.ts";
import type { Container } from "./backend.ts";
import type { Storage } from "./storage.ts";

const MIB = 2 ** 20;
const LOOK_EVERY_MS = 500;
/** A disk with more than this share free is not short of room. */
const LOW_SHARE = 0.2;
/** Counting a workspace's files is slow, so it is done again only when the room has shrunk to this share. */
const RECOUNT_SHARE = 0.75;
/** A workspace that wrote less is not why a disk is full. */
const HARMLESS_BYTES = 64 * MIB;

/**
 * Stops a container that has written more than its disk has left, so that the store and the other workspaces keep room.
 * A bind mount cannot be given a quota, which is why this watches instead.
 */
export function withDiskGuard({ root, homes, scratch }: Storage, container: Container): Container {
  const ended = new AbortController();
  // It rejects when the container ends, or its directories are gone.
  watchDisks([root, homes, scratch], ended.signal).then(container.stop, () => {});
  return { ...container, ended: container.ended.finally(() => ended.abort()) };
}

async function watchDisks(directories: readonly string[], signal: AbortSignal): Promise<Failure> {
  const since = Date.now();
  const disks = new Map<number, string[]>();
  for (const directory of directories) {
    const { dev } = await lstat(directory);
    disks.set(dev, [...(disks.get(dev) ?? []), directory]);
  }
  return Promise.any([...disks.values()].map((onOneDisk) => watchDisk(onOneDisk, since, signal)));
}

async function watchDisk(directories: readonly string[], since: number, signal: AbortSignal): Promise<Failure> {
  for (let countBelow = 0; ; await sleep(LOOK_EVERY_MS, undefined, { signal, ref: false })) {
    const { bavail, blocks, bsize } = await statfs(directories[0] as string);
    const free = bavail * bsize;
    if (free < countBelow) {
      const written = await bytesWritten(directories, since, signal);
      if (written > Math.max(free, HARMLESS_BYTES)) return diskFilled(written, free);
      countBelow = 0;
    }
    countBelow = Math.max(countBelow, Math.min(blocks * bsize * LOW_SHARE, free * RECOUNT_SHARE));
  }
}

/** The room taken by files that have changed since then. It opens no file, and passes over links and what it cannot list. */
async function bytesWritten(directories: readonly string[], since: number, signal: AbortSignal): Promise<number> {
  const pending = [...directories];
  let bytes = 0;
  for (let directory = pending.pop(); directory !== undefined; directory = pending.pop()) {
    for await (const { name } of await opendir(directory).catch(() => [])) {
      signal.throwIfAborted();
      const stats = await lstat(join(directory, name)).catch(() => undefined);
      if (stats?.isDirectory()) pending.push(join(directory, name));
      // Unlike the time of modification, this one cannot be set back.
      if (stats && stats.ctimeMs >= since) bytes += shareOf(stats);
    }
  }
  return bytes;
}

/** A file with several names, as Cargo and pnpm make them, takes its room once. */
function shareOf(stats: Stats): number {
  return (stats.blocks * 512) / (stats.isDirectory() ? 1 : Math.max(stats.nlink, 1));
}

function diskFilled(written: number, free: number): Failure {
  const cause = `it has written ${Math.round(written / MIB)} MiB and its disk has ${Math.round(free / MIB)} MiB left`;
  return new Failure(
    "disk_full",
    `The workspace was stopped, because ${cause}. Delete some of its files. It starts again on its next use.`,
  );
}
