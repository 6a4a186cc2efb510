import { createReadStream, createWriteStream } from "node:fs";
import { chmod, readFile, realpath, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { createBrotliDecompress } from "node:zlib";
import { z } from "zod";
import type { Dependency, Platform } from "../../port/launcher.ts";
import { hostPlatform } from "../backends/layout.ts";
import { runProgram } from "../run-program.ts";

const Manifest = z.object({ dependencies: z.record(z.string(), z.string()) });

export interface PackageRequest {
  readonly dependency: Dependency;
  readonly platform: Platform;
  /** Empty, and free of links. */
  readonly directory: string;
  readonly signal: AbortSignal;
  report(message: string): void;
}

/** Installs a CLI with the user's own npm and its configuration, and returns the executable's path in the directory. */
export async function installPackage(request: PackageRequest): Promise<string> {
  const { dependency, platform, directory, report } = request;
  const { spec, executable } = dependency.packageFor(platform);
  const manifest = join(directory, "package.json");
  await writeFile(manifest, '{ "private": true }');
  report(`Downloading ${spec}`);
  await runNpm(spec, request);

  const [name = ""] = Object.keys(Manifest.parse(JSON.parse(await readFile(manifest, "utf8"))).dependencies);
  const declared = executable === undefined ? join(".bin", dependency.command) : join(name, executable);
  let path = await realpath(join(directory, "node_modules", declared)).catch(() => "");
  if (!path.startsWith(`${directory}/`)) throw new Error(`${spec} has no ${executable ?? dependency.command}.`);
  if (path.endsWith(".br")) {
    report(`Unpacking ${dependency.command}`);
    const packed = path;
    path = packed.slice(0, -".br".length);
    await pipeline(createReadStream(packed), createBrotliDecompress({ chunkSize: 2 ** 20 }), createWriteStream(path));
    await rm(packed);
  }
  await chmod(path, 0o755);
  // A workspace may run as another user than the service.
  await runProgram("chmod", ["-R", "a+rX,go-w", directory]);
  return relative(directory, path);
}

async function runNpm(spec: string, { platform, directory, signal }: PackageRequest): Promise<void> {
  const foreign = platform.os !== hostPlatform.os || platform.arch !== hostPlatform.arch;
  const args = [
    ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error"],
    // Whatever the user's configuration says, the result must be whole, here, and named in the manifest.
    ["--global=false", "--save", "--save-prod", "--include=optional", "--install-links", "--bin-links"],
    // npm's default waits more than a minute before it reports a registry that is down.
    ["--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=2000"],
    foreign ? [`--os=${platform.os}`, `--cpu=${platform.arch}`, "--libc=glibc", "--force"] : [],
    ["--", spec],
  ].flat();
  const npm = await runProgram("npm", args, { cwd: directory, stdin: "ignore", cancelSignal: signal, reject: false });
  if (npm.code === "ENOENT") throw new Error("npm is not on PATH.");
  if (npm.failed) throw new Error(npm.stderr.replace(/^npm (error|ERR!) ?/gm, "") || npm.shortMessage);
}
