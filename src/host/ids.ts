import { createHash, randomBytes } from "node:crypto";

type Prefix = "wsp" | "crd" | "agt" | "thr" | "trn" | "str" | "dec" | "tok" | "chk" | "whk" | "rep";

/** 24 characters, so that one fits a chat button's payload with room to spare. The same `seed` gives the same id. */
export function newId(prefix: Prefix, seed?: string): string {
  const bytes = seed === undefined ? randomBytes(10) : createHash("sha256").update(`${prefix}:${seed}`).digest();
  return `${prefix}_${bytes.toString("hex", 0, 10)}`;
}
