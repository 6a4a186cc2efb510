import { Failure } from "../../../port/errors.ts";
import type { Limits } from "../../spec.ts";
import { DEFAULT_PROCESSES, OOM_SCORE_ADJUSTMENT } from "../limits.ts";
import type { Mount } from "../mounts.ts";
import type { Confinement } from "./confine.ts";
import type { Engine } from "./engine.ts";

export interface RunOptions {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly user: readonly string[];
  readonly confinement: Confinement;
  readonly limits: Limits;
  readonly mounts: readonly Mount[];
  readonly image: string;
  readonly command: readonly string[];
}

/** Both clients hand these on unless told otherwise, and a proxy's URL may hold a password. */
const PROXY_VARIABLES = ["http", "https", "ftp", "all", "no"].flatMap((name) => [
  `${name}_proxy`,
  `${name.toUpperCase()}_PROXY`,
]);

/** In a read-only container, Podman's own could grow to half of the host's memory. An image's leftovers might not fit ours. */
const PODMAN_TMPFS = ["/run:size=64m", "/var/tmp:size=64m,notmpcopyup"];

export function runArguments(engine: Engine, options: RunOptions): string[] {
  const { name, labels, user, confinement, limits, mounts, image, command } = options;
  const { memoryMb, processes = engine.enforces.processes && DEFAULT_PROCESSES, cpus } = limits;
  const [entrypoint, ...args] = [...confinement.wrapper, ...command];
  return [
    ["run", "--rm", "--interactive", "--pull=never", "--no-healthcheck", `--name=${name}`],
    // The bridge's output holds every prompt and file, which the engine would otherwise keep.
    ["--log-driver=none"],
    ["--network=none", "--hostname=workspace", "--workdir=/", "--read-only", "--cap-drop=ALL", ...user],
    // With SELinux's labels on, the user's directory would have to be relabelled.
    ["no-new-privileges", "label=disable"].map((option) => `--security-opt=${option}`),
    confinement.options,
    Object.entries(labels).map(([key, value]) => `--label=${key}=${value}`),
    [...PROXY_VARIABLES, "NODE_OPTIONS"].map((variable) => `--env=${variable}=`),
    memoryMb ? [`--memory=${memoryMb}m`, `--memory-swap=${memoryMb}m`] : [],
    [`--oom-score-adj=${OOM_SCORE_ADJUSTMENT}`],
    processes ? [`--pids-limit=${processes}`] : [],
    // Docker refuses more cores than it has, and a number with over nine decimals.
    cpus ? [`--cpus=${Math.min(cpus, engine.cpus).toFixed(3)}`] : [],
    podmanArguments(engine, mounts),
    mounts.map(engine.translated ? volumeArgument : mountArgument),
    [`--entrypoint=${entrypoint}`, image, ...args],
  ].flat();
}

function podmanArguments({ client, translated }: Engine, mounts: readonly Mount[]): string[] {
  if (client !== "podman" && !translated) return [];
  const inMemory = PODMAN_TMPFS.filter((tmpfs) => !mounts.some(({ target }) => tmpfs.startsWith(`${target}:`)));
  // Even with no terminal it looks for its detach keys, here among the bridge's bytes.
  return [...inMemory.map((tmpfs) => `--tmpfs=${tmpfs}`), ...(translated ? [] : ["--detach-keys="])];
}

/** The value is a line of CSV, so a path with a comma in it must be quoted. */
function mountArgument({ source, target, writable }: Mount): string {
  const fields = ["type=bind", `source=${source}`, `target=${target}`, ...(writable ? [] : ["readonly"])];
  return `--mount=${fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(",")}`;
}

/** Podman 4.3 joins the fields of Docker's `--mount` again without quotes, so part of a path would become an option. */
function volumeArgument({ source, target, writable }: Mount): string {
  if (!`${source}${target}`.includes(":")) return `--volume=${source}:${target}:${writable ? "rw" : "ro"}`;
  const remedy = "Set DROVER_CONTAINER_ENGINE=podman.";
  throw new Failure("unsupported", `The docker client cannot have Podman mount ${source}, for its colon. ${remedy}`);
}
