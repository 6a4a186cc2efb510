/** Keeps a secret out of what a server says back. */

/** A shorter one is a dummy such as "ollama", and may well be a word of a proper reply. */
const MIN_MASKED_LENGTH = 16;

/** Removes a secret from an error's text, in each spelling that an echo may have. */
export function scrub(text: string, secret: string | undefined): string {
  return secret
    ? spellingsOf(secret).reduce((clean, spelling) => clean.replaceAll(spelling, "[redacted]"), text)
    : text;
}

/**
 * Overwrites secrets in a reply as it streams. The length stays, because git's framing depends on it. Only an ending that
 * could be a secret's beginning waits for the next chunk, so a whole event is never held up.
 */
export class Masker {
  readonly #sought: readonly string[];
  #rest: Buffer = Buffer.alloc(0);

  constructor(secrets: readonly string[]) {
    this.#sought = [...new Set(secrets.filter(({ length }) => length >= MIN_MASKED_LENGTH).flatMap(spellingsOf))];
  }

  /** What is held back, to be sent once the reply has ended. */
  get rest(): Buffer {
    return this.#rest;
  }

  /** Returns what may be sent on now. */
  push(chunk: Uint8Array): Buffer {
    const bytes = Buffer.concat([this.#rest, chunk]);
    for (const text of this.#sought) {
      for (let at = bytes.indexOf(text); at !== -1; at = bytes.indexOf(text, at + text.length))
        bytes.fill("*", at, at + text.length);
    }
    const clear = Math.min(bytes.length, ...this.#sought.map((text) => startOfUnfinished(bytes, text)));
    this.#rest = bytes.subarray(clear);
    return bytes.subarray(0, clear);
  }
}

export async function* masking(chunks: AsyncIterable<Buffer>, secrets: readonly string[]): AsyncGenerator<Buffer> {
  const masker = new Masker(secrets);
  for await (const chunk of chunks) {
    const clear = masker.push(chunk);
    if (clear.length > 0) yield clear;
  }
  if (masker.rest.length > 0) yield masker.rest;
}

function spellingsOf(secret: string): string[] {
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret)];
}

function startOfUnfinished(bytes: Buffer, text: string): number {
  const first = text.charCodeAt(0);
  let at = bytes.indexOf(first, Math.max(0, bytes.length - text.length + 1));
  while (at !== -1 && !text.startsWith(bytes.toString("latin1", at))) at = bytes.indexOf(first, at + 1);
  return at === -1 ? bytes.length : at;
}
