import fc from "fast-check";
import { expect, test } from "vitest";
import { Masker } from "../../src/port/echoes.ts";

const SECRET = "made/made-up-key-made";

test("a secret is masked wherever the chunks are cut, and nothing else changes", () => {
  const pieces = fc.array(fc.constantFrom(` ${SECRET}`, " made/made", " ma", " é\n", ` ${encodeURIComponent(SECRET)}`));
  const property = fc.property(pieces, fc.integer({ min: 1, max: 40 }), (parts, size) => {
    const [bytes, masker, sent] = [Buffer.from(parts.join("")), new Masker([SECRET]), []];
    for (let at = 0; at < bytes.length; at += size) sent.push(masker.push(bytes.subarray(at, at + size)));
    const masked = parts.map((part) => (part.includes("key") ? ` ${"*".repeat(part.length - 1)}` : part));
    expect(String(Buffer.concat([...sent, masker.rest]))).toBe(masked.join(""));
  });
  fc.assert(property, { seed: 1 });
});

test("a whole event is not held back, and a dummy key is left alone", () => {
  const event = 'data: {"text":"ollama made"}\n\n';
  expect(String(new Masker([SECRET, "ollama"]).push(Buffer.from(event)))).toBe(event);
});
