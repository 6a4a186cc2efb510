/** A parsed value takes up to thirty times its text, so a limit on bytes alone does not bound memory. */
export const MAX_JSON_VALUES = 2_000_000;

const [QUOTE, BACKSLASH, COMMA, BRACKET, BRACE] = [...'"\\,[{'].map((character) => character.charCodeAt(0));

/** Counts without parsing. A list or an object counts twice, as it costs more. */
export function hasTooManyValues(json: string): boolean {
  if (json.length <= MAX_JSON_VALUES) return false;
  let values = 0;
  let isInString = false;
  for (let at = 0; at < json.length && values <= MAX_JSON_VALUES; at += 1) {
    const code = json.charCodeAt(at);
    if (code === BACKSLASH) at += 1;
    else if (code === QUOTE) isInString = !isInString;
    else if (!isInString && (code === COMMA || code === BRACKET || code === BRACE)) values += 1;
  }
  return values > MAX_JSON_VALUES;
}
