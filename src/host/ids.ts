import { createHash, randomUUID } from "node:crypto";

type Prefix = "wsp" | "crd" | "agt" | "thr" | "trn" | "str" | "dec" | "tok" | "chk" | "whk" | "rep";

/** 24 characters, so that one fits a chat button's payload with room to spare. The same `seed` gives the same id. */
export function newId(prefix: Prefix, seed?: string): string {
  const digits = seed === undefined ? randomDigits() : createHash("sha256").update(`${prefix}:${seed}`).digest("hex");
  return `${prefix}_${digits.slice(0, 20)}`;
}

/** Node draws the entropy for UUIDs ahead, in batches. Their first and last groups are all random. */
function randomDigits(): string {
  const uuid = randomUUID();
  return uuid.slice(0, 8) + uuid.slice(-12);
}
