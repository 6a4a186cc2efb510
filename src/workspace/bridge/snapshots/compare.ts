import { isUtf8 } from "node:buffer";
import type { ChangedFile } from "../../../resources/workspace-changes.ts";
import type { SnapshotPair } from "../protocol.ts";
import { MAX_PATCH_BYTES } from "../protocol.ts";
import { fieldsOf, readable, type Shadow } from "./shadow.ts";

const STATUSES: Record<string, ChangedFile["status"]> = { A: "added", D: "deleted" };

export interface Difference {
  readonly path: string;
  readonly status: ChangedFile["status"];
}

export async function differences(shadow: Shadow, pair: SnapshotPair): Promise<Difference[]> {
  const fields = fieldsOf(await shadow.git(diffTree(shadow, pair, "-z", "--name-status")));
  return fields.flatMap((path, index) =>
    index % 2 ? { path, status: STATUSES[fields[index - 1] ?? ""] ?? "modified" } : [],
  );
}

export async function changedFiles(shadow: Shadow, pair: SnapshotPair): Promise<ChangedFile[]> {
  const [files, counts] = await Promise.all([
    differences(shadow, pair),
    shadow.git(diffTree(shadow, pair, "-z", "--numstat")).then(fieldsOf),
  ]);
  return files.map(({ path, status }, index) => {
    const [added, deleted] = counts[index]?.split("\t") ?? [];
    return {
      path: readable(path),
      status,
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
      binary: added === "-",
    };
  });
}

/** Always UTF-8, so that it survives as a string: a text in another encoding comes as a binary file does. */
export async function patchOf(shadow: Shadow, pair: SnapshotPair): Promise<Buffer> {
  const sections = async (...settings: string[]): Promise<Buffer[]> => {
    const args = [...settings, ...diffTree(shadow, pair, "--patch", "--binary")];
    const patch = await shadow.git(args, { maxBytes: MAX_PATCH_BYTES });
    return patch.split(/(?<=\n)(?=diff --git )/).map((section) => Buffer.from(section, "latin1"));
  };
  const plain = await sections();
  const binary = plain.every(isUtf8) ? [] : await sections("-c", "diff.drover.binary=true");
  return Buffer.concat(plain.map((section, index) => (isUtf8(section) ? section : (binary[index] ?? section))));
}

/** A file that either side skipped is left out, since one of its two states is unknown. */
function diffTree(shadow: Shadow, { from, to }: SnapshotPair, ...options: string[]): string[] {
  const unknown = Object.keys({ ...from.skipped, ...to.skipped });
  return ["diff-tree", "-r", "--no-renames", ...options, from.tree, to.tree, ...shadow.allBut(unknown)];
}
