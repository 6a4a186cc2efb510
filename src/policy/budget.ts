import { z } from "zod";
import { Failure } from "../port/errors.ts";
import type { Usage } from "../port/usage.ts";

/** A timer cannot be set for longer. */
const MAX_SECONDS = Math.floor((2 ** 31 - 1) / 1000);

export const Budget = z
  .strictObject({
    maxTokens: z.int().positive().optional().describe("Input and output together, cached input included."),
    maxInputTokens: z.int().positive().optional(),
    maxOutputTokens: z.int().positive().optional(),
    maxCostUsd: z
      .number()
      .positive()
      .optional()
      .describe("Where no cost is reported, it is refused or fails the turn."),
    maxSeconds: z.number().positive().max(MAX_SECONDS).optional(),
  })
  .describe("What one turn may spend. A turn that goes past a limit is stopped with `budget_exceeded`.");
export type Budget = z.infer<typeof Budget>;

const LIMITS = Budget.keyof().options;
const UNITS: Record<keyof Budget, string> = {
  maxTokens: "tokens",
  maxInputTokens: "input tokens",
  maxOutputTokens: "output tokens",
  maxCostUsd: "US dollars",
  maxSeconds: "seconds",
};

/** The failure for the first limit that has been passed. Spending exactly the limit is within it. */
export function checkBudget(budget: Budget | undefined, usage: Usage, elapsedSeconds = 0): Failure | undefined {
  const spending: Record<keyof Budget, number> = {
    maxTokens: usage.inputTokens + usage.outputTokens,
    maxInputTokens: usage.inputTokens,
    maxOutputTokens: usage.outputTokens,
    // Costs are sums and differences of floats: 0.1 + 0.2 must not exceed 0.3.
    maxCostUsd: Number((usage.costUsd ?? 0).toFixed(10)),
    maxSeconds: elapsedSeconds,
  };
  for (const limit of LIMITS) {
    const [allowed, spent] = [budget?.[limit], spending[limit]];
    if (allowed === undefined || spent <= allowed) continue;
    return new Failure("budget_exceeded", `The turn used ${spent} ${UNITS[limit]}, and ${limit} is ${allowed}.`, {
      details: { limit, allowed, spent },
    });
  }
  return undefined;
}

/** Whoever sets a limit relies on it, so a turn fails once it is clear that the figure for one will not come. */
export function checkUnreported(budget: Budget | undefined, missing: "cost" | "tokens"): Failure | undefined {
  const limit = LIMITS.find((name) => budget?.[name] !== undefined && name.toLowerCase().includes(missing));
  if (!limit) return undefined;
  const remedy = missing === "cost" ? "maxTokens" : "maxSeconds";
  const message = `The agent or its endpoint reports no ${missing}, so ${limit} cannot hold. Use ${remedy}.`;
  return new Failure("unsupported", message, { details: { limit } });
}
