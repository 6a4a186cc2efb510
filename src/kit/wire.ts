import { z } from "zod";

/** A list without the items that don't fit, so that a CLI's new kind of item breaks nothing. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(item.optional().catch(undefined)).transform((items) => items.filter((each) => each !== undefined));
}
