import fc from "fast-check";
import { expect, test } from "vitest";
import { LineSplitter } from "../../src/process/line-splitter.ts";

test("lines are the same wherever the bytes are cut", () => {
  const line = fc.string({ unit: fc.constantFrom("a", "é", "雪", "🚀", "\r", "\u2028", "\u0085", " ") });
  const property = fc.property(fc.array(line, { minLength: 1 }), fc.integer({ min: 1, max: 9 }), (lines, size) => {
    const bytes = Buffer.from(lines.join("\n"));
    const splitter = new LineSplitter();
    const read = [];
    for (let at = 0; at < bytes.length; at += size) read.push(...splitter.push(bytes.subarray(at, at + size)));
    expect([...read, splitter.flush()]).toEqual(lines);
  });
  fc.assert(property, { seed: 1 });
});

test("the limit is in bytes, holds for each line alone, and needs no newline to apply", () => {
  const splitter = new LineSplitter(6);
  expect([...splitter.push(Buffer.from("雪雪\n123456\n雪"))]).toEqual(["雪雪", "123456"]);
  expect(() => [...splitter.push(Buffer.from("雪!"))]).toThrow(expect.objectContaining({ code: "frame_too_large" }));
});
