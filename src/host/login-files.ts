import { posix } from "node:path";
import { hasCode } from "../port/errors.ts";
import type { Workspace } from "../port/workspace.ts";
import type { SignIn } from "../store/tables.ts";
import { readLimited } from "../workspace/read-limited.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

export interface Home {
  readonly workspace: Workspace;
  readonly home: string;
}

/** Those that exist. */
export async function readLoginFiles({ workspace, home }: Home, paths: readonly string[]): Promise<SignIn["files"]> {
  const files: SignIn["files"] = {};
  for (const path of paths) {
    const stream = await workspace.files.read(posix.join(home, path)).catch(ifMissing);
    if (stream) files[path] = (await readLimited(stream, MAX_FILE_BYTES)).toString("base64");
  }
  return files;
}

/** A file that is there already stays: the CLI may have renewed it since it was saved. */
export async function restoreLoginFiles(into: Home, files: SignIn["files"]): Promise<void> {
  const present = await readLoginFiles(into, Object.keys(files));
  for (const [path, base64] of Object.entries(files)) {
    if (!(path in present))
      await into.workspace.files.write(posix.join(into.home, path), Buffer.from(base64, "base64"), { mode: 0o600 });
  }
}

export async function removeLoginFiles({ workspace, home }: Home, paths: readonly string[]): Promise<void> {
  for (const path of paths) await workspace.files.remove(posix.join(home, path)).catch(ifMissing);
}

function ifMissing(error: unknown): undefined {
  if (!hasCode(error, "not_found")) throw error;
  return undefined;
}
