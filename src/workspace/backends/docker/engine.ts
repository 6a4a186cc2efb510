import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import type { Platform } from "../../../port/launcher.ts";
import { runProgram } from "../../run-program.ts";
import type { Limits } from "../../spec.ts";
import { findProgram } from "../find-program.ts";

const ANSWER_WITHIN_MS = 20_000;

/** A container engine that answers, and the client that reaches it. */
export interface Engine {
  readonly program: string;
  readonly client: "docker" | "podman";
  /** Docker's client reaches Podman, whose translation of Docker's API has gaps. */
  readonly translated: boolean;
  readonly platform: Platform;
  readonly rootless: boolean;
  readonly cpus: number;
  readonly enforces: Readonly<Record<keyof Limits, boolean>>;
}

const Arch = z
  .enum(["x86_64", "amd64", "aarch64", "arm64"])
  .transform((name): Platform => ({ os: "linux", arch: name === "x86_64" || name === "amd64" ? "x64" : "arm64" }));

const DockerInfo = z
  .object({
    OSType: z.literal("linux"),
    Architecture: Arch,
    SecurityOptions: z.array(z.string()).nullish(),
    NCPU: z.int().positive(),
    MemoryLimit: z.boolean(),
    PidsLimit: z.boolean(),
    CpuCfsQuota: z.boolean(),
  })
  .transform((info) => ({
    client: "docker" as const,
    platform: info.Architecture,
    rootless: info.SecurityOptions?.includes("name=rootless") ?? false,
    remapsUsers: info.SecurityOptions?.includes("name=userns") ?? false,
    cpus: info.NCPU,
    enforces: { memoryMb: info.MemoryLimit, processes: info.PidsLimit, cpus: info.CpuCfsQuota },
  }));

const PodmanInfo = z
  .object({
    host: z.object({
      arch: Arch,
      cpus: z.int().positive(),
      cgroupControllers: z.array(z.string()).nullish(),
      security: z.object({ rootless: z.boolean() }),
    }),
  })
  .transform(({ host }) => {
    const has = (controller: string): boolean => host.cgroupControllers?.includes(controller) ?? false;
    return {
      client: "podman" as const,
      platform: host.arch,
      rootless: host.security.rootless,
      remapsUsers: false,
      cpus: host.cpus,
      enforces: { memoryMb: has("memory"), processes: has("pids"), cpus: has("cpu") },
    };
  });

/** The answer tells which client it is, since `docker` may be Podman under another name. */
const EngineInfo = z.union([DockerInfo, PodmanInfo]);

/** The first of `docker` and `podman` that has an engine behind it, or the one that DROVER_CONTAINER_ENGINE names. */
export async function findEngine(): Promise<Engine> {
  const named = process.env.DROVER_CONTAINER_ENGINE;
  const problems: string[] = [];
  for (const name of named ? [named] : ["docker", "podman"]) {
    const program = name.startsWith("/") ? name : await findProgram(name);
    if (!program) continue;
    try {
      const info = EngineInfo.safeParse(JSON.parse(await ask({ program }, ["info", "--format", "{{json .}}"])));
      if (!info.success) problems.push(`${name} reaches no running engine for Linux on x64 or arm64.`);
      else if (info.data.remapsUsers)
        problems.push(`${name} runs with userns-remap, so no container could write its workspace's files.`);
      else return { program, ...info.data, translated: await isTranslated({ program, ...info.data }) };
    } catch (error) {
      problems.push(`${name} is installed, but reaches no engine: ${messageOf(error)}`);
    }
  }
  const absent = named ? `${named} is not installed.` : "Neither docker nor podman is installed.";
  throw new Failure("workspace_unavailable", problems.join(" ") || absent);
}

async function isTranslated(engine: Pick<Engine, "program" | "client">): Promise<boolean> {
  if (engine.client === "podman") return false;
  return (await ask(engine, ["version", "--format", "{{json .Server.Components}}"])).includes("Podman Engine");
}

/** Runs a command of the client, and returns its output. */
export async function ask(
  { program }: Pick<Engine, "program">,
  args: readonly string[],
  timeout = ANSWER_WITHIN_MS,
): Promise<string> {
  const result = await runProgram(program, args, { stdin: "ignore", timeout, reject: false });
  if (!result.failed) return result.stdout;
  throw new Failure("workspace_unavailable", result.stderr.slice(-1000) || (result.shortMessage ?? ""));
}
