import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { DroverError, Failure } from "../../port/errors.ts";
import type { FileEntry, WorkspaceFiles, WriteOptions } from "../../port/workspace.ts";
import type { Activity } from "../activity.ts";
import type { Link } from "./link.ts";

/** A workspace's files, through its bridge. A relative path starts at the project's directory. */
export class LinkedFiles implements WorkspaceFiles {
  readonly #link: Link;
  readonly #root: string;
  readonly #activity: Activity;

  constructor(link: Link, root: string, activity: Activity) {
    this.#activity = activity;
    this.#link = link;
    this.#root = root;
  }

  async read(path: string): Promise<Readable> {
    const target = this.#locate(path);
    if ((await this.#link.call("kind", target)) !== "file") {
      throw new DroverError("invalid_request", `${target.path} is not a regular file.`);
    }
    return Readable.from(this.#download(target.path), { objectMode: false });
  }

  /** A stream that was cut can look as if it had ended, so the file takes its place only after both ends have succeeded. */
  async write(path: string, content: string | Uint8Array | Readable, options?: WriteOptions): Promise<void> {
    using _use = this.#activity.use();
    const target = this.#locate(options?.followLink ? await this.confine(path, { root: "/" }) : path);
    const draft = posix.join(posix.dirname(target.path), `.drover-${randomUUID()}`);
    const { id, stream } = this.#link.channel("in");
    const [stored, sent] = await Promise.allSettled([
      this.#link.call("upload", { path: draft, channel: id }),
      pipeline(content instanceof Readable ? content : Readable.from([content]), stream),
    ]);
    try {
      if (stored.status === "rejected") throw stored.reason;
      if (sent.status === "rejected") throw sent.reason;
      await this.#link.call("replace", { ...target, source: draft, mode: options?.mode });
    } catch (error) {
      await this.remove(draft).catch(() => {});
      throw error;
    }
  }

  list(path: string): Promise<FileEntry[]> {
    return this.#link.call("list", this.#locate(path));
  }

  async makeDirectory(path: string): Promise<void> {
    await this.#link.call("makeDirectory", this.#locate(path));
  }

  async remove(path: string): Promise<void> {
    await this.#link.call("remove", this.#locate(path));
  }

  /** Where a path leads once its links are followed. Rejects with `forbidden` if that is outside the project. */
  async confine(path: string, { follow = true, root = this.#root } = {}): Promise<string> {
    const real = await this.#link.call("confine", { ...this.#locate(path), root, follow });
    if (real === null) throw new DroverError("forbidden", `The path "${path}" leads out of the project's directory.`);
    return real;
  }

  async *#download(path: string): AsyncGenerator<Buffer> {
    using _use = this.#activity.use();
    const { id, stream } = this.#link.channel("out");
    const sent = this.#link.call("download", { path, channel: id });
    sent.catch(() => {});
    let received = 0;
    try {
      for await (const chunk of stream) {
        received += chunk.length;
        yield chunk;
      }
    } catch (error) {
      await sent;
      throw error;
    }
    if ((await sent) !== received) throw new Failure("workspace_unavailable", `Reading ${path} was cut short.`);
  }

  #locate(path: string): { path: string } {
    this.#activity.touch();
    return { path: posix.resolve(this.#root, path) };
  }
}
