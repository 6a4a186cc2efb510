import fc from "fast-check";
import { expect, test } from "vitest";
import { publicMessage } from "../../src/port/public-message.ts";

test.each([
  ["see https://me:pw@example.com/a?key=1#top.", "see https://example.com/a."],
  ["(postgres://user:p@ss@db:5432/main)", "(postgres://db:5432/main)"],
  ["at http://[bad/secret, then", "at http://[redacted], then"],
  ["Incorrect API key provided: sk-proj-abcDEF123456.", "Incorrect API key provided: [redacted]."],
  ["Authorization: Bearer abc.DEF-123", "Authorization: Bearer [redacted]"],
  ["Authorization: Basic dXNlcjpwdw==", "Authorization: Basic [redacted]"],
  ['{"x-api-key":"0123456789abcdef"}', '{"x-api-key":"[redacted]"}'],
  ["got eyJhbGciOiJub25lIn0.eyJzdWIiOiIxMjMifQ.c2ln back", "got [redacted] back"],
  ["  Missing bearer token in the header \n", "Missing bearer token in the header"],
])("makes %j public", (message, expected) => {
  expect(publicMessage(message)).toBe(expected);
});

test("cuts a long body between characters", () => {
  expect(publicMessage("雪".repeat(5000))).toBe(`${"雪".repeat(666)}…`);
});

test("removes a key wherever the cut falls", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1950, max: 2010 }), (offset) => {
      expect(publicMessage(`${"x".repeat(offset)} sk-SECRETSECRETSECRET and more`)).not.toContain("sk-S");
    }),
    { seed: 1 },
  );
});
