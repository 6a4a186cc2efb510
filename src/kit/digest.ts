import { createHash, timingSafeEqual } from "node:crypto";

/** A short stand-in for a JSON value, to store and compare in its place. */
export function digestOf(value: NonNullable<unknown> | null): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("base64url");
}

/** Digests are compared, so the time that this takes says nothing of the secret. */
export function isSameSecret(given: string, expected: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(expected));
}
