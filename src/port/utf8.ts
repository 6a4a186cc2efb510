const encoder = new TextEncoder();

/** The longest start of `text` that takes at most `maxBytes` in UTF-8. No character is split. */
export function headBytes(text: string, maxBytes: number): string {
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** The longest end of `text` that takes at most `maxBytes` in UTF-8. No character is split. */
export function tailBytes(text: string, maxBytes: number): string {
  const bytes = encoder.encode(text.slice(Math.max(0, text.length - maxBytes)));
  let start = Math.max(0, bytes.length - maxBytes);
  while (isContinuation(bytes[start])) start += 1;
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start));
}

function isContinuation(byte: number | undefined): boolean {
  return byte !== undefined && byte >> 6 === 0b10;
}
