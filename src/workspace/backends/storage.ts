import { randomUUID } from "node:crypto";
import { chmod, chown, mkdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DroverError, Failure } from "../../port/errors.ts";
import { runProgram } from "../run-program.ts";
import type { ContainerPlan } from "./backend.ts";

export interface Owner {
  readonly uid: number;
  readonly gid: number;
}

/** A workspace's directories on the host. The agent writes to the first three, so the host opens no file in them. */
export interface Storage {
  readonly root: string;
  readonly homes: string;
  /** Emptied at each start. */
  readonly scratch: string;
  readonly published: string;
  /** For the backend's own files. */
  readonly system: string;
  /** Who the workspace runs as, seen from the host. */
  readonly owner: Owner;
}

const NOBODY: Owner = { uid: 65534, gid: 65534 };

export function storageDir(dataDir: string, id: string): string {
  return join(dataDir, "workspaces", pathSegment(id));
}

export function pathSegment(name: string): string {
  if (/^\.?\w[\w.-]*$/.test(name)) return name;
  throw new DroverError("invalid_request", `Expected letters, digits, ".", "_" and "-" alone, but got "${name}".`);
}

export function serviceOwner(): Owner {
  return { uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0 };
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** With `dropRoot`, a root service runs the workspace as the owner of the user's directory, or else as nobody. */
export async function prepareStorage(plan: ContainerPlan, { dropRoot }: { dropRoot: boolean }): Promise<Storage> {
  const { directory } = plan.spec;
  const base = storageDir(plan.dataDir, plan.id);
  const supplied = directory === undefined ? undefined : await ownerOf(directory);
  const storage: Storage = {
    root: directory ?? join(base, "project"),
    homes: join(base, "homes"),
    scratch: join(base, "scratch"),
    published: join(base, "published"),
    system: join(base, "system"),
    owner: dropRoot && isRoot() ? (supplied ?? NOBODY) : serviceOwner(),
  };
  await Promise.all([mkdir(base, { recursive: true, mode: 0o700 }), removeTree(storage.scratch)]);
  const writable = [storage.homes, storage.scratch, ...(supplied ? [] : [storage.root])];
  await Promise.all([
    ...writable.map((path) => makeOwned(path, storage.owner)),
    ...[storage.published, storage.system, plan.installsDir].map(makeReadable),
  ]);
  return storage;
}

export async function makeOwned(path: string, owner: Owner): Promise<void> {
  await mkdir(path, { recursive: true });
  if (isRoot()) await chown(path, owner.uid, owner.gid);
}

/** The mode is set apart, because the service's umask may shut the workspace's user out. */
export async function makeReadable(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  for (let made = path; first && made.length >= first.length; made = dirname(made)) await chmod(made, 0o755);
}

export async function writeReadable(path: string, content: string): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await makeReadable(dirname(path));
  await writeFile(draft, content);
  await chmod(draft, 0o644);
  await rename(draft, path);
}

/** Also removes what an agent made read-only, as Go does its module cache. It follows no link. */
export async function removeTree(path: string): Promise<void> {
  await rm(path, { recursive: true, force: true }).catch(async () => {
    await runProgram("chmod", ["-R", "u+rwX", path], { reject: false });
    await runProgram("rm", ["-rf", path]);
  });
}

async function ownerOf(directory: string): Promise<Owner> {
  const { uid, gid } = await stat(directory).catch((cause) => {
    throw new Failure("workspace_unavailable", `The workspace's directory ${directory} is gone.`, { cause });
  });
  return { uid, gid };
}
