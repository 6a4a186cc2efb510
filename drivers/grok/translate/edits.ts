import { fileChange } from "agent-drover/driver";
import type { EditDetails } from "../wire.ts";

const HUNK_HEADER = /^@@ -(\d+)(,\d+) \+(\d+)(,\d+) @@$/gm;

/**
 * The hunks of a replacement. Grok 1.0.41 gives the fragments, the start of their line and the lines around, but not
 * the rest of their last line. So the context is kept only where it is sure to be right: before the change.
 */
export function diffOf({ details }: EditDetails): string {
  return details
    .map(({ old_string, new_string, old_line, new_line, context_before, line_prefix }) => {
      const [oldText, newText] = [old_string, new_string].map((text) => ended(context_before + line_prefix + text));
      const above = context_before.split("\n").length;
      return fileChange({ path: "", oldText, newText }).diff.replace(
        HUNK_HEADER,
        (_, from, removed, to, added) =>
          `@@ -${Number(from) + old_line - above}${removed} +${Number(to) + new_line - above}${added} @@`,
      );
    })
    .join("");
}

function ended(text: string): string {
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
