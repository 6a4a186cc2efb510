import { chmod, lstat, rm, rmdir } from "node:fs/promises";
import { posix } from "node:path";
import type { Snapshot } from "../protocol.ts";
import { differences } from "./compare.ts";
import { predating } from "./predating.ts";
import { fieldsOf, type Shadow } from "./shadow.ts";
import { takeSnapshot } from "./take.ts";

/** Puts the files back as a snapshot has them. Only those that differ are touched. */
export async function restoreSnapshot(shadow: Shadow, to: Snapshot): Promise<void> {
  const pair = { from: await takeSnapshot(shadow), to };
  const steps = await differences(shadow, pair);
  const wanted = steps.filter(({ status }) => status !== "deleted").map(({ path }) => path);
  await shadow.git(["read-tree", "--reset", to.tree]);
  await checkOut(shadow, wanted);

  // What stood in the way of a restored file is gone already, and its path may now lead through a link.
  const [files, directories] = [new Set(wanted), new Set(wanted.flatMap(parentsOf))];
  const extra = steps
    .filter(({ status, path }) => status === "deleted" && !directories.has(path))
    .map(({ path }) => path)
    .filter((path) => !parentsOf(path).some((parent) => files.has(parent)));

  const irreplaceable = await predating(shadow, pair, extra);
  const unwanted = extra.filter((path) => !irreplaceable.has(path));

  // The new rules go first, so that the rest is judged by those of the snapshot.
  const rules = unwanted.filter((path) => posix.basename(path) === ".gitignore");
  for (const paths of [rules, unwanted]) await remove(shadow, await notIgnored(shadow, paths));
}

/** The snapshot says nothing of what it ignored, such as an `.env` that was taken out of `.gitignore` since. */
async function notIgnored(shadow: Shadow, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const input = paths.map((path) => `./${path}`);
  const listed = await shadow.git(["check-ignore", "-z", "--no-index", "--stdin"], { input, mayDecline: true });
  const ignored = new Set(fieldsOf(listed));
  return paths.filter((path) => !ignored.has(`./${path}`));
}

/** Git knows only whether a file is executable, so one that was private would come back readable by all. */
async function checkOut(shadow: Shadow, paths: readonly string[]): Promise<void> {
  const modeOf = async (path: string): Promise<number | undefined> => {
    const stats = await lstat(shadow.onDisk(path)).catch(() => undefined);
    return stats?.isFile() ? stats.mode : undefined;
  };
  const earlier = await Promise.all(paths.map(modeOf));
  await shadow.git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: paths });
  for (const [index, path] of paths.entries()) {
    const [before, now] = [earlier[index], await modeOf(path)];
    if (before === undefined || now === undefined) continue;
    await chmod(shadow.onDisk(path), (before & 0o666) | (now & 0o100 ? (before & 0o444) >> 2 : 0));
  }
}

/** With the directories that this leaves empty. */
async function remove(shadow: Shadow, paths: readonly string[]): Promise<void> {
  for (const path of paths) await rm(shadow.onDisk(path), { force: true });
  const deepestFirst = [...new Set(paths.flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const directory of deepestFirst) await rmdir(shadow.onDisk(directory)).catch(() => {});
}

function parentsOf(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [parent, ...parentsOf(parent)];
}
