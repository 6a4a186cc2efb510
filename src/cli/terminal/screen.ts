import { clearScreenDown, createInterface, cursorTo, type Interface, type Key, moveCursor } from "node:readline";
import { Writable } from "node:stream";
import { onAbort } from "../../port/abort.ts";
import { deferred } from "../../port/deferred.ts";

const BRACKETED_PASTE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };

export interface ScreenOptions {
  readonly prompt?: string;
  /** What was typed while nothing was being asked. */
  onLine?(line: string): void;
  /** Ctrl-C on an empty line, or at a question. */
  onInterrupt(): void;
  complete?(line: string): string[];
}

export interface AskOptions {
  readonly signal?: AbortSignal;
  readonly secret?: boolean;
}

/** A line to type on, which stays below whatever is written. It draws on stderr. */
export class Screen implements Disposable {
  readonly #options: ScreenOptions;
  readonly #reader: Interface;
  readonly #closed = deferred();
  /** The output's unfinished last line. It is drawn as part of the prompt until it is whole. */
  #partial = "";
  /** The earlier lines of a paste, or of a message whose lines end in a backslash. */
  #held: string[] = [];
  #question: { readonly text: string; readonly secret?: boolean; answer(line: string): void } | undefined;
  #isPasting = false;
  #isMuted = false;
  #isClosed = false;

  constructor(options: ScreenOptions) {
    this.#options = options;
    const output = new Writable({
      write: (chunk, _encoding, done) => {
        if (!this.#isMuted) process.stderr.write(chunk);
        done();
      },
    });
    Object.defineProperty(output, "columns", { get: columns });
    const completer = (line: string): [string[], string] => [
      this.#isPasting ? [`${line}\t`] : (options.complete?.(line) ?? []),
      line,
    ];
    this.#reader = createInterface({ input: process.stdin, output, terminal: true, completer, prompt: "" })
      .on("line", (line) => this.#take(line))
      .on("history", (history) => this.#question && history.shift())
      .on("SIGINT", () => this.#interrupt())
      .on("close", () => this.#finish());
    process.stdin.on("keypress", this.#notePaste);
    // A lone question may be ended by a signal, which would leave the terminal in this mode.
    if (options.onLine) process.stderr.write(BRACKETED_PASTE.on);
    this.#draw();
  }

  /** Resolves at Ctrl-D, or when it is disposed. */
  get closed(): Promise<unknown> {
    return this.#closed.promise;
  }

  /** The caller has made the text harmless. */
  write(text: string): void {
    if (this.#isClosed) return void process.stderr.write(text);
    const all = this.#partial + text;
    let cut = all.lastIndexOf("\n") + 1;
    // What is redrawn must fit on the screen, so a long paragraph is let go of in pieces.
    const isLong = all.length - cut > 4 * columns();
    if (isLong) cut = Math.max(all.lastIndexOf(" ") + 1, all.length - columns());
    this.#partial = all.slice(cut);
    const { rows } = this.#reader.getCursorPos();
    moveCursor(process.stderr, 0, -rows);
    cursorTo(process.stderr, 0);
    clearScreenDown(process.stderr);
    // readline goes up by these rows before it draws.
    process.stderr.write(all.slice(0, cut) + "\n".repeat(rows + Number(isLong)));
    this.#draw();
  }

  /** What was half typed is put aside meanwhile, so that it cannot be taken for the answer. */
  async ask(text: string, { signal, secret }: AskOptions = {}): Promise<string> {
    const draft = this.#clearLine();
    const answer = deferred<string>();
    this.#question = { text, secret, answer: answer.resolve };
    using _listening = onAbort(signal, () => answer.reject(signal?.reason));
    void this.closed.then(() => answer.reject(new Error("The input has ended.")));
    this.#draw();
    try {
      return await answer.promise;
    } finally {
      this.#question = undefined;
      this.#clearLine();
      this.#draw();
      if (!this.#isClosed) this.#reader.write(draft);
    }
  }

  [Symbol.dispose](): void {
    this.#reader.close();
  }

  #take(line: string): void {
    this.#partial = "";
    if (this.#isMuted) process.stderr.write("\n");
    if (this.#isPasting) this.#held.push(line);
    else if (line.endsWith("\\") && !this.#question) this.#held.push(line.slice(0, -1));
    else (this.#question?.answer ?? this.#options.onLine)?.([...this.#held.splice(0), line].join("\n"));
    this.#draw();
  }

  #interrupt(): void {
    const hadText = this.#clearLine() !== "" || this.#held.splice(0).length > 0;
    if (this.#question || !hadText) this.#options.onInterrupt();
    this.#draw();
  }

  #draw(): void {
    if (this.#isClosed) return;
    const prompt = this.#question?.text ?? (this.#held.length > 0 ? "… " : (this.#options.prompt ?? ""));
    this.#reader.setPrompt(this.#partial ? `${this.#partial}\n${prompt}` : prompt);
    // A secret that is half typed would be drawn with its prompt.
    this.#isMuted = this.#question?.secret === true && this.#reader.line !== "";
    this.#reader.prompt(true);
    this.#isMuted = this.#question?.secret === true;
  }

  #clearLine(): string {
    const { line } = this.#reader;
    if (line && !this.#isClosed) for (const name of ["e", "u"]) this.#reader.write(null, { ctrl: true, name });
    return line;
  }

  readonly #notePaste = (_text: string, { name }: Key): void => {
    if (name === "paste-start" || name === "paste-end") this.#isPasting = name === "paste-start";
  };

  #finish(): void {
    this.#isClosed = true;
    process.stdin.off("keypress", this.#notePaste);
    process.stderr.write(`${BRACKETED_PASTE.off}\r\x1b[K`);
    this.#closed.resolve();
  }
}

function columns(): number {
  return process.stderr.columns || 80;
}

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}
