import { Failure } from "../port/errors.ts";

const MAX_LINE_BYTES = 64 * 1024 * 1024;

const NEWLINE = 0x0a;

/** Cuts bytes into lines at the newline byte alone. Each byte is scanned once, and a line is decoded only when whole. */
export class LineSplitter {
  readonly #maxBytes: number;
  #pieces: Buffer[] = [];
  #size = 0;

  constructor(maxBytes = MAX_LINE_BYTES) {
    this.#maxBytes = maxBytes;
  }

  /** Yields the lines that `chunk` completes. Throws `frame_too_large` as soon as one passes the limit. */
  *push(chunk: Buffer): Generator<string> {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
      // Nearly every line lies within one chunk, and needs no copy.
      const isWhole = this.#size === 0 && end - start <= this.#maxBytes;
      if (!isWhole) this.#keep(chunk.subarray(start, end));
      yield isWhole ? chunk.toString("utf8", start, end) : this.flush();
      start = end + 1;
    }
    if (start < chunk.length) this.#keep(chunk.subarray(start));
  }

  /** Takes what has come since the last newline. */
  flush(): string {
    const line = Buffer.concat(this.#pieces, this.#size).toString();
    this.#pieces = [];
    this.#size = 0;
    return line;
  }

  #keep(piece: Buffer): void {
    this.#size += piece.length;
    if (this.#size > this.#maxBytes) {
      throw new Failure("frame_too_large", `The agent sent a message of more than ${this.#maxBytes} bytes.`);
    }
    this.#pieces.push(piece);
  }
}
