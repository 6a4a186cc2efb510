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

/** For an agent that takes seconds to start each thread: all of the suite in CI, and else its first topics. */
export function conformSlowStarter(options) {
  const topics = process.env.DROVER_TEST_ALL ? undefined : ["turns", "tools"];
  if (topics)
    process.stderr.write(`Left out: most of the suite for ${options.driver.runtime}. It needs DROVER_TEST_ALL=1.\n`);
  registerConformance({ ...options, topics, crowd: 3, drover: { standby: false } }, { describe, test, afterAll });
}
