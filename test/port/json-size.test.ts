import { expect, test } from "vitest";
import { hasTooManyValues, MAX_JSON_VALUES } from "../../src/port/json-size.ts";

test("values count, and what looks like them inside a string does not", () => {
  const zeros = (length) => JSON.stringify(Array(length).fill(0));
  expect([MAX_JSON_VALUES, MAX_JSON_VALUES + 1].map(zeros).map(hasTooManyValues)).toEqual([false, true]);
  expect(hasTooManyValues(JSON.stringify(['"\\', `"${"{,".repeat(MAX_JSON_VALUES)}`]))).toBe(false);
  expect(hasTooManyValues(`["\\\\",${zeros(MAX_JSON_VALUES)}]`)).toBe(true);
});
