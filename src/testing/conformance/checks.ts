import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";

const POLL_MS = 15;
const PATIENCE_MS = 30_000;

/** A word that can only have come from the place where the scenario puts it. */
export function word(label = "word"): string {
  return `${label}${randomBytes(5).toString("hex")}`;
}

/** Asserts that `text` is somewhere in `value`, which may be any JSON. */
export function assertHas(value: unknown, text: string, message = `Expected to find ${text}`): void {
  assert.ok(count(value, text) > 0, message);
}

export function assertLacks(value: unknown, text: string, message = `Expected not to find ${text}`): void {
  assert.ok(count(value, text) === 0, message);
}

export function count(value: unknown, text: string): number {
  return (typeof value === "string" ? value : JSON.stringify(value ?? null)).split(text).length - 1;
}

/** Asserts that `actual` has the fields of `expected`, whatever else it has. */
export function assertFields(actual: unknown, expected: Record<string, unknown>): void {
  const picked = Object.keys(expected).map((key) => [key, Reflect.get(Object(actual), key)]);
  assert.deepEqual(Object.fromEntries(picked), expected);
}

/** Polls for what sends no signal, such as a file that a command writes. */
export async function eventually<Value>(
  what: string,
  probe: () => Value | Promise<Value>,
): Promise<NonNullable<Value>> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await delay(POLL_MS)) {
    const value = await probe();
    if (value) return value;
  }
  return assert.fail(`Waited in vain for ${what}`);
}
