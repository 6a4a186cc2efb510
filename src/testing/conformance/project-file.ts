import { existsSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import { eventually } from "./checks.ts";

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

  [Symbol.asyncDispose](): Promise<void> {
    return rm(this.#hostPath, { force: true });
  }
}
