import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { Budget, checkBudget, compileOutputSchema } from "../../src/policy/index.ts";

const coded = (code, words) => expect.objectContaining({ code, message: expect.stringContaining(words) });

describe("a budget", () => {
  const usage = { inputTokens: 70, outputTokens: 30, costUsd: 0.1 + 0.2 };

  test.each([
    ["maxTokens", 100, 99],
    ["maxInputTokens", 70, 69],
    ["maxOutputTokens", 30, 29],
    ["maxCostUsd", 0.3, 0.29],
    ["maxSeconds", 5, 4.9],
  ])("%s may be reached but not passed", (limit, enough, allowed) => {
    expect(checkBudget({ [limit]: enough }, usage, 5)).toBeUndefined();
    expect(checkBudget({ [limit]: allowed }, usage, 5)).toMatchObject({
      code: "budget_exceeded",
      details: { limit, allowed, spent: enough },
    });
  });

  test.each([{ maxTokens: 0 }, { maxToken: 5 }, { maxSeconds: 1e9 }])("%j is refused", (budget) => {
    expect(Budget.safeParse(budget).success).toBe(false);
  });
});

describe.each([
  ["zod", z.object({ count: z.int() })],
  [
    "JSON Schema",
    { type: "object", properties: { count: { type: "integer" } }, required: ["count"], additionalProperties: false },
  ],
])("an output schema in %s", (_kind, schema) => {
  const contract = compileOutputSchema(schema);

  test("has a JSON Schema that strict endpoints take, and instructions that hold it", () => {
    expect(contract.jsonSchema).toMatchObject({ type: "object", required: ["count"], additionalProperties: false });
    expect(contract.instructions).toContain(JSON.stringify(contract.jsonSchema));
  });

  test.each([
    '{"count":2}',
    '\ufeff {"count":2}\n',
    '```json\r\n{"count":2}\r\n```',
    'Here:\n```\n{"count":2}\n```\nBye.',
  ])("reads %j", (text) => expect(contract.parse({ text })).toEqual({ count: 2 }));

  test("prefers the runtime's own output, and checks it too", () => {
    expect(contract.parse({ text: "Done.", output: { count: 3 } })).toEqual({ count: 3 });
    expect(() => contract.parse({ text: '{"count":2}', output: null })).toThrow(coded("output_invalid", "object"));
  });

  test.each([
    ["", "empty"],
    ["Two.", "not JSON"],
    ['{"count":"2"}', "count: "],
    ['```\n{"count":1}\n```\n```\n{"count":2}\n```', "not JSON"],
  ])("refuses %j", (text, cause) => expect(() => contract.parse({ text })).toThrow(coded("output_invalid", cause)));
});

test("any JSON value comes back the same, fenced or not", () => {
  const { parse } = compileOutputSchema({});
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), fc.constant({ code: "\n```js\n1\n```" })), fc.boolean(), (value, fenced) => {
      const json = JSON.stringify(value, null, 2);
      expect(parse({ text: fenced ? `\`\`\`json\n${json}\n\`\`\`` : json })).toEqual(JSON.parse(json));
    }),
    { seed: 4, numRuns: 300 },
  );
});

test.each([
  { type: "array", prefixItems: [{ type: "string", format: "email" }], $id: "same" },
  { type: "array", items: [{ type: "string", format: "email" }], $id: "same" },
  {
    $schema: "http://json-schema.org/draft-07/schema#",
    items: { $ref: "#/definitions/a" },
    definitions: { a: { format: "email" } },
  },
  { $async: true, items: { format: "email" } },
])("the schema %j is enforced", (schema) => {
  const { parse } = compileOutputSchema(schema);
  expect(parse({ text: '["a@example.com"]' })).toEqual(["a@example.com"]);
  expect(() => parse({ text: '["a"]' })).toThrow(coded("output_invalid", "email"));
});

test.each([{ type: "strng" }, { $ref: "#/missing" }, { pattern: "(" }, z.object({ at: z.date() })])(
  "bad schema %# is refused",
  (schema) => expect(() => compileOutputSchema(schema)).toThrow(coded("invalid_request", "outputSchema")),
);

test("a pattern that backtracks without end is stopped", () => {
  const { parse } = compileOutputSchema({ type: "string", pattern: "^(a+)+$" });
  expect(() => parse({ text: `"${"a".repeat(64)}!"` })).toThrow(coded("output_invalid", "could not be checked"));
  expect(parse({ text: '"aa"' })).toBe("aa");
});
