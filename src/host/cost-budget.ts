import type { Budget } from "../policy/index.ts";
import type { Driver } from "../port/driver.ts";
import { Failure } from "../port/errors.ts";

/** Whoever sets a limit relies on it, so one that could never be reached is refused. */
export function checkCostBudget({ runtime, caps }: Driver, budget: Budget | undefined): void {
  if (budget?.maxCostUsd === undefined || !caps.reportsNoCost) return;
  throw new Failure("unsupported", `The ${runtime} runtime reports no cost, so maxCostUsd cannot hold. Use maxTokens.`);
}
