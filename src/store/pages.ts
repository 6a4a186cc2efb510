import { type RawBuilder, type SelectQueryBuilder, sql } from "kysely";
import type { RawRow, RawTables } from "./table.ts";

/** A prompt alone may weigh more than this, so a page that was bounded by its count could cost gigabytes. */
const MAX_PAGE_BYTES = 4 * 2 ** 20;

export interface PageLimits {
  readonly limit: number;
  /** The columns that may be large. */
  readonly heavy: readonly string[];
}

/** Reads the first rows of an ordered query. It weighs them first, which neither database loads a value for. */
export async function readPage(
  query: SelectQueryBuilder<RawTables, string, RawRow>,
  { limit, heavy }: PageLimits,
): Promise<{ rows: RawRow[]; hasMore: boolean }> {
  const weighing = query.clearSelect().select(bytesIn(heavy).as("bytes"));
  const weights = await weighing.limit(limit + 1).execute();
  const count = Math.min(limit, countFitting(weights));
  return { rows: count > 0 ? await query.limit(count).execute() : [], hasMore: count < weights.length };
}

export function bytesIn(columns: readonly string[]): RawBuilder<number> {
  return columns.reduce((sum, name) => sql`${sum} + coalesce(octet_length(${sql.ref(name)}), 0)`, sql<number>`0`);
}

/** How many of these rows, each with its `bytes`, make a page. The first always does. */
export function countFitting(weights: readonly RawRow[]): number {
  let total = 0;
  const over = weights.findIndex(({ bytes }, index) => {
    total += Number(bytes);
    return index > 0 && total > MAX_PAGE_BYTES;
  });
  return over === -1 ? weights.length : over;
}
