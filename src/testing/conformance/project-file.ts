import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { eventually } from "./checks.ts";

const MISSED_BEATS_MS = 250;

/** A file in the project, which the scenario reaches from outside and the agent from inside. */
export class ProjectFile implements AsyncDisposable {
  readonly name: string;
  /** As the agent sees it. */
  readonly path: string;
  readonly #hostPath: string;

  constructor(name: string, project: { readonly directory: string; readonly root: string }) {
    this.name = name;
    this.path = posix.join(project.root, name);
    this.#hostPath = join(project.directory, name);
  }

  get exists(): boolean {
    return existsSync(this.#hostPath);
  }

  /** A command that waits until the file is there. */
  get awaitCommand(): string {
    return `until test -e ${this.path}; do sleep 0.05; done`;
  }

  /** A command that adds to the file for as long as it runs. */
  get pulseCommand(): string {
    return `while true; do echo beat >> ${this.path}; sleep 0.03; done`;
  }

  read(): Promise<string> {
    return readFile(this.#hostPath, "utf8");
  }

  async write(content = ""): Promise<void> {
    await mkdir(dirname(this.#hostPath), { recursive: true });
    await writeFile(this.#hostPath, content);
  }

  async appears(): Promise<void> {
    await eventually(`the file ${this.name}`, () => this.exists);
  }

  async pulses(): Promise<void> {
    const before = await this.read();
    await eventually("a sign of the command's life", async () => before !== (await this.read()));
  }

  async stopsPulsing(): Promise<void> {
    await eventually("the command to end", async () => {
      const before = await this.read();
      await delay(MISSED_BEATS_MS);
      return before === (await this.read());
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#hostPath, { force: true });
  }
}
