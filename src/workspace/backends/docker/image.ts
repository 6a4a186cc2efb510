import { createHash } from "node:crypto";
import { cp, mkdtemp, readFile, symlink } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { z } from "zod";
import { Failure, messageOf } from "../../../port/errors.ts";
import type { Dependency } from "../../../port/launcher.ts";
import type { Installer } from "../../installer.ts";
import { makeReadable, removeTree } from "../storage.ts";
import { ask, type Engine, findEngine } from "./engine.ts";

/** For a pull or a build. */
const PATIENCE_MS = 30 * 60_000;

export interface Image {
  readonly name: string;
  readonly env: Readonly<Record<string, string>>;
  /** The Node in it that may run the bridge. */
  readonly node?: string;
}

const ImageConfig = z.object({
  Env: z.array(z.string()).nullish(),
  Labels: z.record(z.string(), z.string()).nullish(),
});

/** Pulls an image that the user named, if it is missing. The default one is only ever built here. */
export async function findImage(engine: Engine, named: string | undefined): Promise<Image> {
  const name = named ?? (await defaultImageName());
  return inspect(engine, name).catch(async () => {
    if (!named) throw new Failure("dependency_missing", 'The workspace image is not built yet. Run "drover setup".');
    await ask(engine, ["pull", "--quiet", name], PATIENCE_MS).catch((cause) => {
      throw new Failure("workspace_unavailable", `Cannot pull the image ${name}: ${messageOf(cause)}`, { cause });
    });
    return inspect(engine, name);
  });
}

export interface ImageBuild {
  /** The CLIs to put into the image, for where the installer's cache cannot be mounted. */
  readonly toolkit?: { readonly installer: Installer; readonly dependencies: readonly Dependency[] };
  /** A Debian image with Node at `/usr/local/bin/node`. Default: DROVER_BASE_IMAGE, else the official Node image. */
  readonly base?: string;
  /** Default: the name that workspaces use when they name no image. That one is not built again if it exists. */
  readonly name?: string;
}

/** Builds the workspace image, and returns its name. */
export async function buildWorkspaceImage(build: ImageBuild = {}): Promise<string> {
  const { toolkit, base = process.env.DROVER_BASE_IMAGE, name = await defaultImageName() } = build;
  const engine = await findEngine();
  if (!build.name && (await inspect(engine, name).catch(() => undefined))) return name;
  const context = await mkdtemp(join(tmpdir(), "drover-image-"));
  try {
    await cp(dockerfile(), join(context, "Dockerfile"));
    await makeReadable(join(context, "toolkit"));
    if (toolkit) await fillToolkit(join(context, "toolkit"), engine, toolkit);
    const options = ["--quiet", "--tag", name, ...(base ? ["--build-arg", `BASE=${base}`] : [])];
    await ask(engine, ["build", ...options, context], PATIENCE_MS);
    return name;
  } catch (cause) {
    throw new Failure("install_failed", `Cannot build the workspace image: ${messageOf(cause)}`, { cause });
  } finally {
    await removeTree(context);
  }
}

async function fillToolkit(
  directory: string,
  { platform }: Engine,
  { installer, dependencies }: NonNullable<ImageBuild["toolkit"]>,
): Promise<void> {
  await makeReadable(join(directory, "bin"));
  for (const dependency of dependencies) {
    await installer.install(dependency, platform).done;
    const executable = relative(installer.installsDir, (await installer.installed(dependency, platform)) ?? "");
    const [install = ""] = executable.split("/");
    await cp(join(installer.installsDir, install), join(directory, install), {
      recursive: true,
      verbatimSymlinks: true,
    });
    await symlink(join("..", executable), join(directory, "bin", dependency.command));
  }
}

async function inspect(engine: Engine, name: string): Promise<Image> {
  const config = ImageConfig.parse(
    JSON.parse(await ask(engine, ["image", "inspect", "--format", "{{json .Config}}", name])),
  );
  const env = Object.fromEntries((config.Env ?? []).map((entry) => entry.split(/=(.*)/s, 2)));
  return { name, env, node: config.Labels?.["drover.node"] };
}

/** The tag follows the Dockerfile, so a new Drover never runs on an image that is out of date. */
async function defaultImageName(): Promise<string> {
  const digest = createHash("sha256")
    .update(await readFile(dockerfile()))
    .digest("hex");
  return `localhost/drover-workspace:${digest.slice(0, 12)}`;
}

function dockerfile(): string {
  const manifest = createRequire(import.meta.url).resolve("agent-drover/package.json");
  return join(dirname(manifest), "docker/workspace.Dockerfile");
}
