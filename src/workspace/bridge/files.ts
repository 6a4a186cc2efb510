import { constants, createReadStream, createWriteStream, type Stats } from "node:fs";
import { access, chmod, lstat, mkdir, readdir, realpath, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { finished, pipeline } from "node:stream/promises";
import type { FileEntry } from "../../port/workspace.ts";
import { takeChannel } from "./channels.ts";
import type { CallRequest } from "./protocol.ts";

/** The path without links, or null if that is outside the root. Without `follow`, its last part may be a link. */
export async function confine({ root, path, follow }: CallRequest<"confine">): Promise<string | null> {
  const real = follow ? await resolveLinks(path) : join(await resolveLinks(dirname(path)), basename(path));
  return join(real, "/").startsWith(join(await realpath(root), "/")) ? real : null;
}

export async function kind({ path }: CallRequest<"kind">): Promise<FileEntry["kind"]> {
  return kindOf(await stat(path));
}

/** Returns how many bytes it sent. The stream's end is not awaited: Node 20 may close it without ever finishing it. */
export async function download({ path, channel }: CallRequest<"download">): Promise<number> {
  const stream = takeChannel(channel).resume();
  const file = createReadStream(path, { highWaterMark: 2 ** 18 });
  await pipeline(file, stream, { end: false }).finally(() => stream.end());
  return file.bytesRead;
}

export async function upload({ path, channel }: CallRequest<"upload">): Promise<null> {
  const stream = takeChannel(channel);
  try {
    await mkdir(dirname(path), { recursive: true });
    const file = createWriteStream(path, { flags: "wx" });
    // The host knows whether its source was cut short, and then removes the file.
    void finished(stream, { writable: false }).catch(() => file.end());
    await finished(stream.pipe(file));
    return null;
  } finally {
    stream.resume().close();
  }
}

/** A file that is replaced keeps its mode, unless a new one is given. */
export async function replace({ path, source, mode }: CallRequest<"replace">): Promise<null> {
  const kept = mode ?? (await stat(path).catch(() => undefined))?.mode;
  if (kept !== undefined) await chmod(source, kept & 0o777);
  await rename(source, path);
  return null;
}

export async function list({ path }: CallRequest<"list">): Promise<FileEntry[]> {
  const entries: FileEntry[] = [];
  for (const name of (await readdir(path)).sort()) {
    const stats = await lstat(join(path, name)).catch(() => undefined);
    if (stats) entries.push({ name, kind: kindOf(stats), size: stats.size, modifiedAt: stats.mtime.toISOString() });
  }
  return entries;
}

export async function makeDirectory({ path }: CallRequest<"makeDirectory">): Promise<null> {
  await mkdir(path, { recursive: true });
  return null;
}

export async function remove({ path }: CallRequest<"remove">): Promise<null> {
  await rm(path, { recursive: true });
  return null;
}

export async function which({ command, directories }: CallRequest<"which">): Promise<string | null> {
  for (const directory of directories) {
    const path = join(directory, command);
    const runnable = await access(path, constants.X_OK).then(
      async () => (await stat(path)).isFile(),
      () => false,
    );
    if (runnable) return path;
  }
  return null;
}

/** As far as the path exists. */
function resolveLinks(path: string): Promise<string> {
  return realpath(path).catch(async (error: NodeJS.ErrnoException) => {
    if (error.code === "ELOOP" || error.code === "ENAMETOOLONG") throw error;
    return join(await resolveLinks(dirname(path)), basename(path));
  });
}

function kindOf(stats: Stats): FileEntry["kind"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "link" : "other";
}
