import { Button } from "@mantine/core";
import { revealControls } from "agent-drover/client";
import { type ReactNode, useState } from "react";

const FIRST_LINES = 300;

/** Text as a program wrote it, less its colours. */
export function Output({ text }: { readonly text: string }): ReactNode {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the sequences to remove
  return <pre className="output">{text.replace(/\x1b\[[\d;]*[A-Za-z]/g, "").trimEnd()}</pre>;
}

/** Unified-diff hunks of one file. */
export function Diff({ path, diff }: { readonly path: string; readonly diff: string }): ReactNode {
  const [limit, setLimit] = useState(FIRST_LINES);
  const lines = diff ? diff.replace(/\n$/, "").split("\n") : [];
  let next = 1;
  return (
    <figure className="diff">
      <figcaption>
        <span className="clip grow">{revealControls(path)}</span>
        <DiffSize diffs={[diff]} />
      </figcaption>
      <pre>
        {lines.slice(0, limit).map((line, index) => {
          const kind = KINDS[line.charAt(0)];
          if (kind === "hunk") next = Number(/\+(\d+)/.exec(line)?.[1] ?? 1);
          const number = kind === "added" || kind === undefined ? next++ : undefined;
          return (
            <span key={index} className={`line ${kind ?? ""}`} data-number={number}>
              {revealControls(line.replace(/\r$/, ""))}
            </span>
          );
        })}
      </pre>
      {lines.length > limit && (
        <Button variant="subtle" size="xs" radius={0} fullWidth onClick={() => setLimit(limit * 4)}>
          {lines.length - limit} more lines
        </Button>
      )}
    </figure>
  );
}

const KINDS: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk", "\\": "note" };

export function DiffSize({ diffs }: { readonly diffs: readonly string[] }): ReactNode {
  const count = (pattern: RegExp): number => diffs.reduce((sum, diff) => sum + (diff.match(pattern)?.length ?? 0), 0);
  return (
    <span className="diff-size">
      <ins>+{count(/^\+/gm)}</ins> <del>−{count(/^-/gm)}</del>
    </span>
  );
}
