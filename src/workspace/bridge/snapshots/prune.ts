import { EMPTY_BLOB, type Shadow } from "./shadow.ts";

/** Removes every object that is in none of these trees, nor in the index. */
export async function pruneTo(shadow: Shadow, trees: ReadonlySet<string>): Promise<void> {
  // Git keeps what a ref leads to, so the trees become the directories of one more.
  const input = [`100644 blob ${EMPTY_BLOB}\tempty`, ...[...trees].map((tree) => `040000 tree ${tree}\t${tree}`)];
  const all = (await shadow.git(["mktree", "-z"], { input })).trim();
  await shadow.git(["update-ref", "refs/kept", all]);
  await shadow.git(["repack", "-a", "-d", "-n", "--quiet", "--window=0", "--no-write-bitmap-index"]);
  await shadow.git(["prune", "--expire=now"]);
}
