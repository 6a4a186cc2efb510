import fc from "fast-check";
import { expect, test } from "vitest";
import { DEFAULT_OUTPUT_LIMIT, limitText, limitValue } from "../../src/turn/output-limit.ts";

const limits = fc.record({ maxBytes: fc.integer({ min: 256, max: 2000 }), maxLines: fc.integer({ min: 3, max: 50 }) });
const texts = fc
  .array(fc.tuple(fc.constantFrom("a", "é", "雪", "🚀", "\n", '"', "\u0001"), fc.nat(400)), { maxLength: 12 })
  .map((runs) => runs.map(([character, count]) => character.repeat(count)).join(""));

test("a text fits its limit, keeps its ends, and splits no character", () => {
  fc.assert(
    fc.property(texts, limits, (text, limit) => {
      const cut = limitText(text, limit);
      expect(Buffer.byteLength(cut)).toBeLessThanOrEqual(limit.maxBytes);
      expect(cut.split("\n").length).toBeLessThanOrEqual(limit.maxLines);
      expect(cut.isWellFormed()).toBe(true);
      if (Buffer.byteLength(text) <= limit.maxBytes && text.split("\n").length <= limit.maxLines) {
        expect(cut).toBe(text);
        return;
      }
      const [head, tail] = cut.split(/\n\[\.\.\. cut: .*\]\n/);
      expect([text.startsWith(head), text.endsWith(tail)]).toEqual([true, true]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("any structured value fits its limit as JSON", () => {
  const values = fc.oneof(fc.dictionary(fc.string(), texts), fc.array(texts), fc.array(fc.nat(), { size: "large" }));
  fc.assert(
    fc.property(values, limits, (value, limit) => {
      expect(Buffer.byteLength(JSON.stringify(limitValue(value, limit)))).toBeLessThanOrEqual(limit.maxBytes);
    }),
    { seed: 2, numRuns: 300 },
  );
});

test("a command's result keeps its shape and its exit code", () => {
  const result = limitValue({ stdout: `first\n${"x".repeat(5e6)}\nlast`, exitCode: 3 }, DEFAULT_OUTPUT_LIMIT);
  expect(result).toEqual({
    stdout: expect.stringMatching(/^first\n.*had 5000011 bytes in 3 lines.*\nlast$/s),
    exitCode: 3,
  });
});
