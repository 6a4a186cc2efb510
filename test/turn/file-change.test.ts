import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileChange } from "../../src/turn/file-change.ts";

test("the diff turns the old text into the new", () => {
  const texts = fc.array(fc.constantFrom("a\n", "b\n", "\n", "c")).map((lines) => lines.join(""));
  fc.assert(
    fc.property(texts, texts, (oldText, newText) => {
      expect(applyPatch(oldText, fileChange({ path: "/f", oldText, newText }).diff)).toBe(newText);
    }),
    { seed: 1 },
  );
});

test("a change too large to diff is shown as a rewrite", () => {
  const [oldText, newText] = ["old", "new"].map((word) =>
    Array.from({ length: 3000 }, (_, line) => `${word}${line}`).join("\n"),
  );
  expect(applyPatch(oldText, fileChange({ path: "/f", oldText, newText }).diff)).toBe(newText);
});

test("a file with no old text is added", () => {
  expect(fileChange({ path: "/f", newText: "hi\n" })).toEqual({
    path: "/f",
    kind: "add",
    diff: "@@ -0,0 +1,1 @@\n+hi\n",
  });
});
