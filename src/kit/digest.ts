import { createHash } from "node:crypto";

/** A short stand-in for a JSON value, to store and compare in its place. */
export function digestOf(value: NonNullable<unknown> | null): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}
