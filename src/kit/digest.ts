import { createHash, timingSafeEqual } from "node:crypto";

/** A short stand-in for a JSON value, to store and compare in its place. */
export function digestOf(value: NonNullable<unknown> | null): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}

/** The time that this takes depends on `given` alone, so it says nothing of the secret. */
export function isSameSecret(given: string, expected: string): boolean {
  const [ours, theirs] = [Buffer.from(expected), Buffer.from(given)];
  const isAsLong = ours.length === theirs.length;
  return timingSafeEqual(theirs, isAsLong ? ours : theirs) && isAsLong;
}
