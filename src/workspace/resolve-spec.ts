import { mkdir, realpath, stat } from "node:fs/promises";
import { join, posix } from "node:path";
import { DroverError } from "../port/errors.ts";
import type { ContainerPlan } from "./backends/backend.ts";
import { INSIDE } from "./backends/layout.ts";
import { isWithin, privateDirectories } from "./backends/mounts.ts";
import { resolvePath } from "./resolve-path.ts";
import type { ExtraMount, WorkspaceSpec } from "./spec.ts";

type Places = Pick<ContainerPlan, "dataDir" | "cacheDir">;

/** A mount may lie inside the project, a home or `/tmp`, but may not cover these or lie in them. */
const RESERVED = ["/proc", "/dev", "/sys", "/opt/drover"];

/** Makes a spec's paths absolute and free of links, and refuses those that no workspace may be given. */
export async function resolvePaths(spec: WorkspaceSpec, places: Places, isolated: boolean): Promise<WorkspaceSpec> {
  await mkdir(places.dataDir, { recursive: true, mode: 0o700 });
  const secrets = await privateDirectories(places);
  const closed = ["/proc", "/sys", join(await realpath(places.dataDir), "workspaces")];
  const check = async (given: string): Promise<string> => {
    const path = await existingDirectory(given);
    if (isolated && (path === "/" || secrets.includes(path) || closed.some((place) => isWithin(path, place)))) {
      throw invalid(
        `${path} is the system's, your home or Drover's own, which no agent may see. Name a project's directory.`,
      );
    }
    return path;
  };
  const mount = async ({ source, target }: ExtraMount): Promise<ExtraMount> => ({
    source: await check(source),
    ...(isolated || target ? { target: mountTarget(target ?? resolvePath(source)) } : {}),
  });
  return {
    ...spec,
    ...(spec.directory === undefined ? {} : { directory: await check(spec.directory) }),
    ...(spec.mounts ? { mounts: await Promise.all(spec.mounts.map(mount)) } : {}),
  };
}

async function existingDirectory(given: string): Promise<string> {
  const path = await realpath(resolvePath(given)).catch((cause: NodeJS.ErrnoException) => {
    const problem = cause.code === "ENOENT" ? "does not exist" : `cannot be opened (${cause.code})`;
    throw invalid(`The directory ${resolvePath(given)} ${problem}.`);
  });
  if (!(await stat(path)).isDirectory()) throw invalid(`${path} is not a directory.`);
  return path;
}

function mountTarget(given: string): string {
  const target = posix.resolve(given);
  const covers = [...RESERVED, INSIDE.root, INSIDE.homes, "/tmp"].some((place) => isWithin(place, target));
  if (covers || RESERVED.some((place) => isWithin(target, place))) {
    throw invalid(`A mount at ${target} would hide what the workspace needs. Give it another target.`);
  }
  return target;
}

function invalid(message: string): DroverError {
  return new DroverError("invalid_request", message);
}
