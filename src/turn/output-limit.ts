import { headBytes, tailBytes } from "../port/utf8.ts";

export interface OutputLimit {
  readonly maxBytes: number;
  readonly maxLines: number;
}

export const DEFAULT_OUTPUT_LIMIT: OutputLimit = { maxBytes: 32 * 1024, maxLines: 2000 };

/** Below these, the marker would leave no room for the text. */
const MIN_BYTES = 256;
const MIN_LINES = 3;

/** Keeps the head and the tail of an oversized text, around a line that says how large it was. The whole fits the limit. */
export function limitText(text: string, limit: OutputLimit): string {
  return cut(text, Math.max(limit.maxBytes, MIN_BYTES), Math.max(limit.maxLines, MIN_LINES));
}

/** Bounds any JSON value. It keeps its shape, with its strings cut, where that is enough; else it becomes cut JSON text. */
export function limitValue(value: unknown, limit: OutputLimit): unknown {
  if (typeof value === "string") return limitText(value, limit);
  const maxBytes = Math.max(limit.maxBytes, MIN_BYTES);
  for (let stringBytes = maxBytes; stringBytes >= MIN_BYTES; stringBytes = Math.floor(stringBytes * 0.75)) {
    const json = JSON.stringify(value, (_key, leaf: unknown) =>
      typeof leaf === "string" ? limitText(leaf, { ...limit, maxBytes: stringBytes }) : leaf,
    );
    if (json === undefined) return undefined;
    if (Buffer.byteLength(json) <= maxBytes) return JSON.parse(json);
  }
  // Escaping the JSON text once more can double it.
  return { truncated: true, content: cut(JSON.stringify(value), Math.floor(maxBytes / 2) - 32, MIN_LINES) };
}

function cut(text: string, maxBytes: number, maxLines: number): string {
  const bytes = Buffer.byteLength(text);
  const lines = countLines(text);
  if (bytes <= maxBytes && lines <= maxLines) return text;

  const marker = `\n[... cut: the output had ${bytes} bytes in ${lines} lines ...]\n`;
  const [byteRoom, lineRoom] = [maxBytes - marker.length, maxLines - 1];
  const [tailByteRoom, tailLineRoom] = [Math.floor(byteRoom / 4), Math.ceil(lineRoom / 4)];
  const head = headBytes(text, byteRoom - tailByteRoom).split("\n", lineRoom - tailLineRoom);
  const tail = tailBytes(text, tailByteRoom).split("\n").slice(-tailLineRoom);
  return head.join("\n") + marker + tail.join("\n");
}

function countLines(text: string): number {
  let lines = 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) lines += 1;
  return lines;
}
