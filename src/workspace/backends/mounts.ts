import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { ContainerPlan } from "./backend.ts";
import type { Pin } from "./git/pins.ts";
import { INSIDE } from "./layout.ts";
import { makeOwned, makeReadable, type Storage } from "./storage.ts";

export interface Mount {
  readonly source: string;
  readonly target: string;
  readonly writable?: boolean;
}

export interface MountRequest {
  readonly plan: ContainerPlan;
  readonly storage: Storage;
  /** Parts of the project that must stay where they are. */
  readonly pins: readonly Pin[];
  /** The backend's own mounts. */
  readonly system: readonly Mount[];
}

/** All that a container sees of the host, each mount before those inside it. */
export async function planMounts({ plan, storage, pins, system }: MountRequest): Promise<Mount[]> {
  const [tmp, empty] = [join(storage.scratch, "tmp"), join(storage.system, "empty")];
  const [secrets] = await Promise.all([privateDirectories(plan), makeOwned(tmp, storage.owner), makeReadable(empty)]);
  const project: Mount = { source: storage.root, target: INSIDE.root, writable: true };
  const extras = (plan.spec.mounts ?? []).map(({ source, target = source }) => ({ source, target }));

  const covers = [project, ...extras, ...system].flatMap((mount) =>
    outermost(secrets.filter((secret) => isInside(secret, mount.source))).map((secret) => ({
      source: empty,
      target: join(mount.target, relative(mount.source, secret)),
    })),
  );
  const pinned = pins.map(({ path, writable }) => ({ ...within(project, path), writable }));
  const visible = pinned.filter(({ target }) => !covers.some((cover) => isWithin(target, cover.target)));
  // A mount point cannot be renamed, but its parent can, and the next start would then protect the wrong path.
  const parents = [...covers, ...visible]
    .flatMap(({ target }) => parentsBelow(INSIDE.root, target))
    .filter((parent) => !visible.some(({ target, writable }) => !writable && isWithin(parent, target)))
    .map((target) => within(project, relative(INSIDE.root, target)));

  const mounts: Mount[] = [
    ...system,
    project,
    { source: storage.homes, target: INSIDE.homes, writable: true },
    { source: tmp, target: "/tmp", writable: true },
    { source: storage.published, target: INSIDE.published },
    { source: plan.installsDir, target: INSIDE.installs },
    ...parents,
    ...visible,
    ...extras,
    ...covers,
  ];
  const lastForEachTarget = new Map(mounts.map((mount) => [mount.target, mount]));
  return [...lastForEachTarget.values()].sort((a, b) => a.target.length - b.target.length);
}

/** What no workspace may see, even when a directory that it was given contains it. */
export async function privateDirectories(plan: Pick<ContainerPlan, "dataDir" | "cacheDir">): Promise<string[]> {
  const paths = [homedir(), plan.dataDir, plan.cacheDir].map((path) => realpath(path).catch(() => []));
  return (await Promise.all(paths)).flat();
}

export function isWithin(path: string, directory: string): boolean {
  return path === directory || isInside(path, directory);
}

function isInside(path: string, directory: string): boolean {
  return path !== directory && path.startsWith(join(directory, "/"));
}

function outermost(paths: readonly string[]): string[] {
  return paths.filter((path) => !paths.some((other) => isInside(path, other)));
}

function within(mount: Mount, path: string): Mount {
  return { ...mount, source: join(mount.source, path), target: join(mount.target, path) };
}

function parentsBelow(top: string, path: string): string[] {
  const parent = dirname(path);
  return isInside(parent, top) ? [parent, ...parentsBelow(top, parent)] : [];
}
