import { z } from "zod";

/** A list without the items that don't fit, so that a CLI's new kind of item breaks nothing. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item.optional().catch(undefined)).transform((items) => items.filter((each) => each !== undefined));
}

/**
 * Nothing, if `json` is absent, is no JSON or does not fit. The parser's own error would quote the text, which may hold a
 * token. A byte-order mark is skipped.
 */
export function parseJson<Value>(json: string | Buffer | undefined, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(String(json).trimStart()));
  } catch {
    return undefined;
  }
}
