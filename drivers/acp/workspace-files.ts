import { posix } from "node:path";
import { hasCode, readLimited, type Workspace } from "agent-drover/driver";

const MAX_FILE_BYTES = 8 * 1024 * 1024;

/** Nothing for a missing file. */
export function readText({ files }: Workspace, path: string): Promise<string | undefined> {
  return files
    .read(path)
    .then((stream) => readLimited(stream, MAX_FILE_BYTES))
    .then(String, unlessMissing);
}

/** Removes what an agent's shell may have left for the CLI's next start. */
export async function removeAll({ files }: Workspace, directory: string, names: readonly string[]): Promise<void> {
  await Promise.all(names.map((name) => files.remove(posix.join(directory, name)).catch(unlessMissing)));
}

function unlessMissing(error: unknown): undefined {
  if (hasCode(error, "not_found")) return undefined;
  throw error;
}
