import { posix } from "node:path";
import { hasCode } from "../port/errors.ts";
import type { Workspace } from "../port/workspace.ts";
import { readLimited } from "../workspace/read-limited.ts";

const MAX_FILE_BYTES = 8 * 1024 * 1024;

type HasFiles = Pick<Workspace, "files">;

/** Nothing for a missing file. One over `maxBytes` (default: 8 MiB) throws `too_large`. */
export function readFileIfPresent(
  { files }: HasFiles,
  path: string,
  maxBytes = MAX_FILE_BYTES,
): Promise<Buffer | undefined> {
  return files
    .read(path)
    .then((stream) => readLimited(stream, maxBytes))
    .catch(unlessMissing);
}

/** Their names. None for a missing path. */
export async function directoriesIn({ files }: HasFiles, path: string): Promise<string[]> {
  const entries = (await files.list(path).catch(unlessMissing)) ?? [];
  return entries.filter(({ kind }) => kind === "directory").map(({ name }) => name);
}

/** Removes those of the names that are in the directory, such as settings that a shell left for a CLI's next start. */
export async function removeAll({ files }: HasFiles, directory: string, names: readonly string[]): Promise<void> {
  await Promise.all(names.map((name) => files.remove(posix.join(directory, name)).catch(unlessMissing)));
}

/** For `.catch`: lets `not_found` pass, and throws all else again. */
export function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
}
