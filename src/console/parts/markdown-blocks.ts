const MAX_BLOCK_LENGTH = 50_000;
/** The parser is quadratic in the marks that one block opens. */
const MAX_MARKS = 2000;

const FENCE = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;
const CONTINUES = /^(\s|[-*+] |\d+[.)] )/;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+] |\d{1,9}[.)] )){20}/m;
const DEFINITION = /^ {0,3}\[[^\]\n]{1,200}\]:/m;

export interface Block {
  readonly start: number;
  readonly text: string;
}

/** Cuts Markdown where the pieces mean the same apart as together: at blank lines outside code and lists. */
export function splitBlocks(text: string): Block[] {
  // Links and footnotes may be defined far from their use.
  if (DEFINITION.test(text) && isCheapToParse(text)) return [{ start: 0, text }];
  const starts = [0];
  let [offset, fence, followsBlank] = [0, "", false];
  for (const line of text.split("\n")) {
    if (!fence && followsBlank && line && !CONTINUES.test(line)) starts.push(offset);
    const mark = FENCE.exec(line)?.[1];
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = "";
    followsBlank = line.trim() === "";
    offset += line.length + 1;
  }
  return starts.map((start, index) => ({ start, text: text.slice(start, starts[index + 1]) }));
}

export function isCheapToParse(text: string): boolean {
  if (text.length > MAX_BLOCK_LENGTH) return false;
  if (DEEP_NESTING.test(text)) return false;
  const prose = text.replace(/^```[^`\n]*\n[\s\S]*?(^```|$(?![\s\S]))/gm, "");
  return (prose.match(/[*_~[\]>]/g)?.length ?? 0) <= MAX_MARKS;
}
