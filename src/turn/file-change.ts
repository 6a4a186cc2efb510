import { structuredPatch } from "diff";
import type { FileChange } from "../port/canonical-tools.ts";

/** Diffing is quadratic in the number of changed lines; past this many, the change is shown as a whole rewrite. */
const MAX_EDIT_LENGTH = 2000;

export interface FileTexts {
  readonly path: string;
  /** Absent for a new file. */
  readonly oldText?: string;
  /** Absent for a deleted file. */
  readonly newText?: string;
}

/** The canonical form of a change that a runtime reports as texts. */
export function fileChange({ path, oldText, newText }: FileTexts): FileChange {
  const kind = oldText === undefined ? "add" : newText === undefined ? "delete" : "update";
  return { path, kind, diff: diffTexts(oldText ?? "", newText ?? "") };
}

export interface Hunk {
  readonly oldStart: number;
  readonly oldLines: number;
  readonly newStart: number;
  readonly newLines: number;
  readonly lines: readonly string[];
}

export function formatHunks(hunks: readonly Hunk[]): string {
  return hunks
    .map((hunk) => {
      const header = `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`;
      return `${header}\n${hunk.lines.join("\n")}\n`;
    })
    .join("");
}

function diffTexts(oldText: string, newText: string): string {
  const patch = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MAX_EDIT_LENGTH });
  return formatHunks(patch?.hunks ?? [rewrite(oldText, newText)]);
}

function rewrite(oldText: string, newText: string): Hunk {
  const [removed, added] = [markLines("-", oldText), markLines("+", newText)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: [...removed, ...added] };
}

function markLines(mark: string, text: string): string[] {
  const lines = text.split("\n").map((line) => mark + line);
  const last = lines.pop();
  return last === mark ? lines : [...lines, `${last}\n\\ No newline at end of file`];
}

/** An empty range names the line before it. */
function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
