import { finished } from "node:stream/promises";
import { stripVTControlCharacters } from "node:util";
import { Failure } from "../port/errors.ts";
import { tailBytes } from "../port/utf8.ts";
import type { ProcessExit, WorkspaceProcess } from "../port/workspace.ts";

const TAIL_BYTES = 8 * 1024;
/** A failure's message keeps only its start, and the cause of a crash stands at the end of stderr. */
const QUOTED_BYTES = 1500;

/** Keeps the end of a process's stderr, and explains its exit with it. */
export class StderrTail {
  readonly ended: Promise<void>;
  #text = "";

  constructor({ stderr }: Pick<WorkspaceProcess, "stderr">) {
    stderr.setEncoding("utf8").on("data", (text: string) => {
      this.#text = tailBytes(this.#text + text, TAIL_BYTES);
    });
    this.ended = finished(stderr, { writable: false }).catch(() => {});
  }

  get text(): string {
    return stripVTControlCharacters(this.#text);
  }

  /** Adds the last of stderr to a sentence. */
  quoteAfter(sentence: string): string {
    const quote = tailBytes(this.text.trim(), QUOTED_BYTES);
    return quote ? `${sentence} Its last output: ${quote}` : sentence;
  }

  explain(name: string, { code, signal, failure }: ProcessExit): Failure {
    if (failure) return failure;
    const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
    return new Failure("process_exited", this.quoteAfter(`The ${name} process ${how}.`), {
      details: { exitCode: code, signal },
    });
  }
}
