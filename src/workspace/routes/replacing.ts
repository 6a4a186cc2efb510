/** Replaces ASCII texts in a stream, also where two chunks share one. */
export async function* replacing(
  chunks: AsyncIterable<Buffer>,
  replacements: Readonly<Record<string, string>>,
): AsyncGenerator<Buffer> {
  const sought = Object.keys(replacements);
  const pattern = new RegExp(sought.map((text) => text.replace(/\W/g, "\\$&")).join("|"), "g");
  const longest = Math.max(...sought.map(({ length }) => length));
  let rest = "";
  for await (const chunk of chunks) {
    const text = rest + chunk.toString("latin1");
    let matchedTo = 0;
    const replaced = text.replace(pattern, (match, at: number) => {
      matchedTo = at + match.length;
      return replacements[match] ?? match;
    });
    rest = text.slice(Math.max(matchedTo, text.length - longest + 1));
    if (replaced.length > rest.length) yield Buffer.from(replaced.slice(0, replaced.length - rest.length), "latin1");
  }
  if (rest) yield Buffer.from(rest, "latin1");
}
