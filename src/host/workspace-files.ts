import { Readable } from "node:stream";
import { DroverError } from "../port/errors.ts";
import type { ExecEvent, ExecRequest, FileAddress, FileRecord, NewFile } from "../resources/workspace-files.ts";
import { startCommand } from "../workspace/exec.ts";
import type { RunningWorkspace } from "../workspace/manager.ts";

/** Wakes a workspace. One that is about to be changed first notes how its files stand. */
export type Wake = (id: string, purpose: "read" | "change") => Promise<RunningWorkspace>;

/** What a caller can do in a workspace without an agent. Every path is held to the project's directory. */
export class ProjectAccess {
  readonly #wake: Wake;

  constructor(wake: Wake) {
    this.#wake = wake;
  }

  async list({ id, path }: FileAddress): Promise<FileRecord[]> {
    const { files } = await this.#wake(id, "read");
    return files.list(await files.confine(path));
  }

  async read({ id, path }: FileAddress): Promise<Readable> {
    const { files } = await this.#wake(id, "read");
    return files.read(await files.confine(path));
  }

  async write({ id, path, executable }: NewFile, content: AsyncIterable<Uint8Array>): Promise<void> {
    const { files } = await this.#wake(id, "change");
    const [target, root] = await Promise.all([files.confine(path), files.confine(".")]);
    if (target === root || path.endsWith("/")) {
      throw new DroverError("invalid_request", `Expected a file's path, but "${path}" names a directory.`);
    }
    const mode = executable === undefined ? undefined : executable ? 0o755 : 0o644;
    await files.write(target, Readable.from(content, { objectMode: false }), { mode });
  }

  /** A link is removed itself, wherever it points. */
  async delete({ id, path }: FileAddress): Promise<void> {
    const { files } = await this.#wake(id, "change");
    const [target, root] = await Promise.all([files.confine(path, { follow: false }), files.confine(".")]);
    if (target === root) throw new DroverError("invalid_request", "The project's own directory cannot be deleted.");
    await files.remove(target);
  }

  async exec({ id, ...command }: ExecRequest, signal: AbortSignal): Promise<AsyncIterable<ExecEvent>> {
    return startCommand(await this.#wake(id, "change"), command, signal);
  }
}
