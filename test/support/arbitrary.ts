import fc from "fast-check";
import { z } from "zod";

/**
 * JSON in the shape of a wire schema, with now and then anything at all in a field's place. Strings are mostly
 * `words`, so that ids meet and special values come up.
 */
export function jsonLike(schema: z.ZodType, words: string[]) {
  const word = fc.constantFrom("", "a", "b", "constructor", "__proto__", ...words);
  const string = mostly(word, fc.string({ unit: "grapheme" }), 8);
  const anything = fc.jsonValue({ maxDepth: 2 });
  const dictionary = (value) => fc.dictionary(word, value, { maxKeys: 5 });

  const like = (node) => mostly(exactly(node), anything, 40);
  function exactly(node) {
    if ("const" in node || node.enum) return fc.constantFrom(...(node.enum ?? [node.const]));
    if (node.anyOf ?? node.oneOf) return fc.oneof(...(node.anyOf ?? node.oneOf).map(exactly));
    if (node.type === "array") return fc.array(like(node.items), { maxLength: 3 });
    if (node.properties) {
      const fields = Object.entries(node.properties).map(([name, field]) => [name, like(field)]);
      return fc.record(Object.fromEntries(fields), { requiredKeys: node.required ?? [] });
    }
    if (node.type === "object") return dictionary(like(node.additionalProperties));
    const plain = { string, number: fc.integer({ min: -1, max: 3 }), boolean: fc.boolean(), null: fc.constant(null) };
    return plain[node.type] ?? fc.oneof(string, dictionary(string), anything);
  }
  return like(z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }));
}

function mostly(usual, rare, weight) {
  return fc.oneof({ arbitrary: usual, weight }, { arbitrary: rare, weight: 1 });
}
