import { lstat } from "node:fs/promises";
import type { Snapshot, SnapshotPair } from "../protocol.ts";
import { fieldsOf, type Shadow } from "./shadow.ts";

/**
 * Of the files that `to` lacks, those whose content existed before it and is nowhere in it. They were out of its sight,
 * like an ignored directory that has been renamed since, so removing them would lose the only copy.
 */
export async function predating(shadow: Shadow, { from, to }: SnapshotPair, paths: string[]): Promise<Set<string>> {
  const old: string[] = [];
  for (const path of paths) {
    const stats = await lstat(shadow.onDisk(path)).catch(() => undefined);
    // Archives and `cp -p` give new files an old time of change. A file system with no time of birth reports 0.
    if (stats?.birthtimeMs && Math.floor(Math.max(stats.birthtimeMs, stats.mtimeMs)) <= (to.takenAt ?? 0))
      old.push(path);
  }
  if (old.length === 0) return new Set();
  const [present, earlier] = await Promise.all([blobsOf(shadow, from), blobsOf(shadow, to)]);
  const recorded = new Set<string | undefined>(earlier.values());
  return new Set(old.filter((path) => !recorded.has(present.get(path))));
}

/** The id of each file's content, by its path. */
async function blobsOf(shadow: Shadow, { tree }: Snapshot): Promise<Map<string, string>> {
  const entries = fieldsOf(await shadow.git(["ls-tree", "-r", "-z", tree]));
  return new Map(
    entries.map((entry) => {
      const [, id = "", path = ""] = /^\S+ \S+ (\S+)\t(.*)$/s.exec(entry) ?? [];
      return [path, id];
    }),
  );
}
