/** Whether all of `text` fits `pattern`, in which `*` stands for any run of characters. */
export function matchesWord(pattern: string, text: string): boolean {
  return matches(pattern, text, "*", (expected, actual) => expected === actual);
}

/** Whether `path` is, or lies under, what `pattern` names. `*` stays within one name, and `**` spans any number. */
export function matchesPath(pattern: string, path: string): boolean {
  return matches([...names(pattern), "**"], names(path), "**", matchesWord);
}

function names(path: string): string[] {
  return path.split("/").filter(Boolean);
}

/** Only the latest wildcard is ever tried again, so no input makes this slow, as one could a regular expression. */
function matches(
  pattern: ArrayLike<string>,
  items: ArrayLike<string>,
  wildcard: string,
  fits: (expected: string, actual: string) => boolean,
): boolean {
  let [next, at] = [0, 0];
  let retry: { next: number; at: number } | undefined;
  for (let item = items[at]; item !== undefined; item = items[at]) {
    const expected = pattern[next];
    if (expected === wildcard) retry = { next: ++next, at };
    else if (expected !== undefined && fits(expected, item)) [next, at] = [next + 1, at + 1];
    else if (retry) [next, at] = [retry.next, ++retry.at];
    else return false;
  }
  while (pattern[next] === wildcard) next += 1;
  return next === pattern.length;
}
