import { afterAll, describe, test } from "vitest";
import { registerConformance, type SuiteOptions } from "../../src/testing/index.ts";

/** What crosses the API in mid-turn. */
const PEOPLE_AND_TOOLS = ["approvals", "questions", "steering", "host tools"] as const;

/** Runs all scenarios through `transport` and those with people and tools through the other; in CI, all through both. */
export function conform(options: SuiteOptions) {
  const runner = { describe, test, afterAll };
  const brief = process.env.DROVER_TEST_ALL ? {} : { topics: PEOPLE_AND_TOOLS, crowd: 3 };
  registerConformance(options, runner);
  registerConformance({ ...options, ...brief, transport: options.transport === "http" ? "library" : "http" }, runner);
}
