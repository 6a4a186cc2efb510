import { readdir } from "node:fs/promises";
import { promisify } from "node:util";
import type { CallReply, CallRequest, ShadowPlace } from "../protocol.ts";
import { changedFiles, patchOf } from "./compare.ts";
import { pruneTo } from "./prune.ts";
import { restoreSnapshot } from "./restore.ts";
import { Shadow } from "./shadow.ts";
import { takeSnapshot } from "./take.ts";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

let only: Shadow | undefined;
/** When each tree was last given to the host, which may yet compare or store it. */
const handedOut = new Map<string, number>();

export async function snapshot({ place, isAhead }: CallRequest<"snapshot">): Promise<CallReply<"snapshot">> {
  // Every git knows this tree, so a new workspace's first command need not wait for a repository to be made.
  if ((await readdir(place.root)).length === 0) return { tree: EMPTY_TREE, skipped: {} };
  const shadow = shadowAt(place);
  return shadow.exclusively(async () => {
    const taken = await takeSnapshot(isAhead ? new Shadow(place, { yields: true }) : shadow);
    handedOut.set(taken.tree, performance.now());
    return taken;
  });
}

export function compare({ place, ...pair }: CallRequest<"compare">): Promise<CallReply<"compare">> {
  return changedFiles(shadowAt(place), pair);
}

export async function patch({ place, ...pair }: CallRequest<"patch">): Promise<CallReply<"patch">> {
  // Loaded late, because every start would wait for it.
  const { gzip } = await import("node:zlib");
  return (await promisify(gzip)(await patchOf(shadowAt(place), pair))).toString("base64");
}

export async function restore({ place, to }: CallRequest<"restore">): Promise<null> {
  const shadow = shadowAt(place);
  await shadow.exclusively(() => restoreSnapshot(shadow, to));
  return null;
}

export async function prune({ place, trees, spareMs }: CallRequest<"prune">): Promise<null> {
  const [shadow, since] = [shadowAt(place), performance.now() - spareMs];
  await shadow.exclusively(() => {
    for (const [tree, at] of handedOut) if (at < since) handedOut.delete(tree);
    const kept = new Set([...trees, ...handedOut.keys()]);
    kept.delete(EMPTY_TREE);
    return pruneTo(shadow, kept);
  });
  return null;
}

/** A bridge serves one project, so every call names the same place. */
function shadowAt(place: ShadowPlace): Shadow {
  only ??= new Shadow(place);
  return only;
}
