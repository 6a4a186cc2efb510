import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { setPriority } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { ShadowPlace } from "../protocol.ts";

export const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const TIMEOUT_MS = 5 * 60_000;
/** These outrank the project's `.gitattributes`, so a file is kept byte for byte and no filter runs. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding diff=drover\n";

export interface GitOptions {
  /** Sent with a NUL after each. */
  readonly input?: readonly string[];
  readonly maxBytes?: number;
  /** Exit code 1 is an answer, and no failure. */
  readonly mayDecline?: boolean;
}

/**
 * A git repository of Drover's own whose work tree is the project. The user's repository is never written to. Names
 * and output are in Latin-1, one character for each byte, because a file's name need not be UTF-8.
 */
export class Shadow {
  readonly place: ShadowPlace;
  readonly #yields: boolean;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(place: ShadowPlace, { yields = false } = {}) {
    this.#yields = yields;
    this.place = place;
  }

  /** Runs work that uses the index, one at a time. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(() => this.#prepare()).then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  git(args: readonly string[], options?: GitOptions): Promise<string> {
    const { root, gitDir } = this.place;
    const excludes = existsSync(join(root, ".git/info/exclude")) ? join(root, ".git/info/exclude") : "/dev/null";
    const settings = [
      `core.excludesFile=${excludes}`,
      "core.protectNTFS=false",
      "core.compression=1",
      "core.fsync=none",
    ];
    return this.#run(
      [`--git-dir=${gitDir}`, `--work-tree=${root}`, ...settings.flatMap((s) => ["-c", s]), ...args],
      options,
    );
  }

  /** Puts names into the index, so that the next `git add` looks at them whatever else would hide them. */
  async mention(paths: readonly string[]): Promise<void> {
    const input = paths.map((path) => `100644 ${EMPTY_BLOB}\t${path}`);
    await this.git(["update-index", "-z", "--index-info"], { input });
  }

  /** A pathspec for the whole project but these. */
  allBut(paths: readonly string[] = []): string[] {
    return ["--", ".", ...[...this.place.excluded, ...paths].map((path) => `:(exclude,literal)${path}`)];
  }

  onDisk(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.place.root}/`), Buffer.from(path, "latin1")]);
  }

  async #prepare(): Promise<void> {
    const { gitDir } = this.place;
    const attributes = join(gitDir, "info/attributes");
    // A git that was killed leaves its lock, and no other runs now.
    await rm(join(gitDir, "index.lock"), { force: true });
    if (existsSync(attributes)) return;
    await this.#run(["init", "--quiet", "--bare", "--template=", gitDir]);
    await this.git(["hash-object", "-w", "--stdin"]);
    const trackedThoughIgnored = [
      "-c",
      "safe.directory=*",
      "-c",
      "core.fsmonitor=",
      "ls-files",
      "-zci",
      "--exclude-standard",
    ];
    await this.mention(await this.#run(trackedThoughIgnored).then(fieldsOf, () => []));
    await mkdir(join(gitDir, "info"), { recursive: true });
    await writeFile(attributes, ATTRIBUTES);
  }

  async #run(
    args: readonly string[],
    { input = [], maxBytes = 2 ** 28, mayDecline }: GitOptions = {},
  ): Promise<string> {
    const { root, searchPath } = this.place;
    const env = { PATH: searchPath, GIT_CONFIG_NOSYSTEM: "1" };
    const running = promisify(execFile)("git", args, {
      cwd: root,
      env,
      encoding: "latin1",
      maxBuffer: maxBytes,
      timeout: TIMEOUT_MS,
    });
    const { pid, stdin } = running.child;
    stdin?.on("error", () => {}).end(input.map((field) => `${field}\0`).join(""), "latin1");
    if (pid && this.#yields) yieldToAgent(pid);
    try {
      return (await running).stdout;
    } catch (error) {
      const { code, stdout, stderr } = error as { code: unknown; stdout: string; stderr: string };
      if (code === 1 && mayDecline) return stdout;
      if (code === "ENOENT") throw coded("ENOSYS", "Tracking changes needs git, and the workspace has none.");
      if (code === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") throw coded("E2BIG", `It is over ${maxBytes / 2 ** 20} MiB.`);
      throw coded("EIO", `git failed: ${readable(stderr).trim() || "it was ended"}`);
    }
  }
}

export function fieldsOf(output: string): string[] {
  return output.split("\0").slice(0, -1);
}

export function readable(latin1: string): string {
  return Buffer.from(latin1, "latin1").toString();
}

export function coded(code: string, message: string): Error {
  return Object.assign(new Error(message), { code });
}

function yieldToAgent(pid: number): void {
  try {
    setPriority(pid, 10);
  } catch {
    // It has exited already.
  }
}
