import { isUtf8 } from "node:buffer";

/** The repositories that a git index has staged. */
export interface Gitlinks {
  readonly paths: readonly string[];
  /** False if git might find others in it. */
  readonly isComplete: boolean;
}

const [HEADER_BYTES, STAT_BYTES, MODE_OFFSET] = [12, 40, 24];
const [FILE_TYPE, GITLINK] = [0o170000, 0o160000];
const [EXTENDED, NAME_LENGTH] = [0x4000, 0xfff];
const MAX_NAME_BYTES = 2 ** 16;
export const MAX_GITLINKS = 1000;

/** Reads versions 2 to 4 of gitformat-index(5). An agent may have written the bytes by hand. */
export function gitlinksIn(index: Buffer, hashBytes: number): Gitlinks {
  const paths: string[] = [];
  // Git refuses any other file.
  if (index.length < HEADER_BYTES || index.toString("latin1", 0, 4) !== "DIRC") return { paths, isComplete: true };
  try {
    const end = readEntries(index, hashBytes, (name) => {
      const path = name.toString();
      if (!isUtf8(name) || /(^|\/)\.{0,2}(\/|$)|\0/.test(path) || paths.length === MAX_GITLINKS) throw new RangeError();
      paths.push(path);
    });
    return { paths, isComplete: !hasEntriesElsewhere(index, end, hashBytes) };
  } catch {
    return { paths, isComplete: false };
  }
}

/** Returns where the entries end. */
function readEntries(index: Buffer, hashBytes: number, onGitlink: (name: Buffer) => void): number {
  const sharesPrefixes = index.readUInt32BE(4) === 4;
  const name = Buffer.alloc(MAX_NAME_BYTES);
  let [offset, length] = [HEADER_BYTES, 0];
  for (let left = index.readUInt32BE(8); left > 0; left -= 1) {
    const isGitlink = (index.readUInt32BE(offset + MODE_OFFSET) & FILE_TYPE) === GITLINK;
    const flags = index.readUInt16BE(offset + STAT_BYTES + hashBytes);
    let at = offset + STAT_BYTES + hashBytes + (flags & EXTENDED ? 4 : 2);
    let shared = 0;
    if (sharesPrefixes) {
      let dropped = index.readUInt8(at) & 0x7f;
      while (index.readUInt8(at++) & 0x80) dropped = (dropped + 1) * 0x80 + (index.readUInt8(at) & 0x7f);
      shared = length - dropped;
    }
    const stated = flags & NAME_LENGTH;
    const end = stated === NAME_LENGTH ? index.indexOf(0, at) : at + stated - shared;
    length = shared + end - at;
    if (shared < 0 || end < at || index[end] !== 0 || length > MAX_NAME_BYTES) throw new RangeError();
    if (isGitlink || sharesPrefixes) index.copy(name, shared, at, end);
    if (isGitlink) onGitlink(name.subarray(0, length));
    offset = sharesPrefixes ? end + 1 : offset + ((end - offset + 8) & ~7);
  }
  return offset;
}

/** `link` names a second file of entries. `EOIE`, which git seeks from the end, can send it to any offset for them. */
function hasEntriesElsewhere(index: Buffer, extensions: number, hashBytes: number): boolean {
  const end = index.length - hashBytes;
  const nameAt = (offset: number): string => index.toString("latin1", offset, offset + 4);
  for (let offset = extensions; offset + 8 <= end; offset += 8 + index.readUInt32BE(offset + 4)) {
    if (nameAt(offset) === "link") return true;
  }
  return [20, 32].some((digestBytes) => nameAt(end - 12 - digestBytes) === "EOIE");
}
