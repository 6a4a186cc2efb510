/** Prints `{ row: { column: figure } }` as a Markdown table. */
export function table(title, rows) {
  const columns = [...new Set(Object.values(rows).flatMap(Object.keys))];
  const body = Object.entries(rows).map(([name, row]) => [name, ...columns.map((column) => format(row[column]))]);
  const lines = [[title, ...columns], ...body];
  const widths = lines[0].map((_, index) => Math.max(...lines.map((cells) => cells[index].length)));
  const padded = lines.map((cells) => cells.map((cell, i) => (i ? cell.padStart(widths[i]) : cell.padEnd(widths[i]))));
  const rule = widths.map((width, index) => (index ? ":" : "").padStart(width, "-"));
  console.log(["", ...padded.toSpliced(1, 0, rule).map((cells) => `| ${cells.join(" | ")} |`), ""].join("\n"));
}

/** Prints a figure beside its target. A miss is a finding, so it does not fail the run. */
export function target(what, figure, { atMost, atLeast, unit }) {
  const holds = atLeast === undefined ? figure <= atMost : figure >= atLeast;
  const bound = atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  console.log(`${holds ? "holds " : "MISSED"}  ${what}: ${format(figure)} ${unit} (target: ${bound})`);
}

function format(figure) {
  if (figure === undefined) return "";
  const digits = Math.abs(figure) >= 100 ? 0 : Math.abs(figure) >= 10 ? 1 : 2;
  return figure.toLocaleString("en-US", { maximumFractionDigits: digits });
}
