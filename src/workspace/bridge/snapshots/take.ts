import { lstat } from "node:fs/promises";
import type { Snapshot } from "../protocol.ts";
import { coded, fieldsOf, readable, type Shadow } from "./shadow.ts";

const MAX_FILE_BYTES = 32 * 2 ** 20;
const MAX_NEW_BYTES = 2 * 2 ** 30;
const MAX_NEW_FILES = 250_000;
/** From this many files on, one pack is several times faster to write than a file for each. */
const PACK_FROM = 200;
const ATTEMPTS = 3;

interface Survey {
  readonly files: number;
  readonly bytes: number;
  readonly skipped: Snapshot["skipped"];
}

/** Records how the project's files stand. The index remembers each one's times, so only those that changed are read. */
export async function takeSnapshot(shadow: Shadow): Promise<Snapshot> {
  const takenAt = Date.now();
  for (let attempt = 1; ; attempt += 1) {
    const { files, bytes, skipped } = await survey(shadow);
    if (files > MAX_NEW_FILES || bytes > MAX_NEW_BYTES) {
      throw coded("E2BIG", "Over 250,000 files or 2 GiB are new. Name some in .gitignore, or turn trackChanges off.");
    }
    const packing = files >= PACK_FROM ? ["-c", "core.bigFileThreshold=1"] : [];
    const add = [...packing, "add", "--all", "--ignore-errors", ...shadow.allBut(Object.keys(skipped))];
    try {
      if (files > 0) await shadow.git(add, { mayDecline: true });
      return { tree: (await shadow.git(["write-tree"])).trim(), skipped, takenAt };
    } catch (error) {
      // Git gives up when a file goes away under it.
      if (attempt === ATTEMPTS) throw error;
    }
  }
}

/**
 * Finds what differs from the index. Git would record a repository inside the project as one commit id, but it walks
 * into any directory that the index has a name in. So each gets a made-up name, which `git add` then finds deleted.
 */
async function survey(shadow: Shadow, entered = new Set<string>()): Promise<Survey> {
  const listings = await Promise.all([
    shadow.git(["ls-files", "-z", "--others", "--exclude-standard", ...shadow.allBut()]),
    shadow.git(["diff-files", "-z", "--name-only", ...shadow.allBut()]),
  ]);
  const paths = listings.flatMap(fieldsOf);
  const found = { files: 0, bytes: 0, skipped: Object.create(null) as Record<string, string> };
  const directories: string[] = [];
  if (paths.length > MAX_NEW_FILES) return { ...found, files: paths.length };
  for (let start = 0; start < paths.length; start += 64) {
    await Promise.all(
      paths.slice(start, start + 64).map(async (path) => {
        const stats = await lstat(shadow.onDisk(path)).catch(() => undefined);
        if (stats?.isDirectory() && !entered.has(path)) directories.push(path);
        else if (stats && stats.size > MAX_FILE_BYTES) found.skipped[readable(path)] = `${stats.size} ${stats.mtimeMs}`;
        else Object.assign(found, { files: found.files + 1, bytes: found.bytes + (stats?.size ?? 0) });
      }),
    );
  }
  if (directories.length === 0) return found;
  await shadow.mention(directories.map((path) => `${path.replace(/\/$/, "")}/.drover-way-in`));
  return survey(shadow, new Set([...entered, ...directories]));
}
