import { z } from "zod";

/** What one turn spent, sub-agents included. A figure that the runtime does not report is absent. */
export const Usage = z.object({
  inputTokens: z.number().describe("All input, cache reads and writes included."),
  outputTokens: z.number().describe("All output, reasoning included."),
  cachedInputTokens: z.number().optional(),
  cacheWriteTokens: z.number().optional(),
  reasoningTokens: z.number().optional(),
  costUsd: z.number().optional(),
});
export type Usage = z.infer<typeof Usage>;

export const USAGE_FIGURES = Usage.keyof().options;

export const NO_USAGE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });

/** How full the model's context is. This is size, not spend. */
export const ContextSize = z.object({ usedTokens: z.number(), maxTokens: z.number().optional() });
export type ContextSize = z.infer<typeof ContextSize>;

export function addUsage(left: Usage, right: Usage): Usage {
  const sum = { ...left };
  for (const figure of USAGE_FIGURES) {
    const added = right[figure];
    if (added !== undefined) sum[figure] = (left[figure] ?? 0) + added;
  }
  return sum;
}

const MAX_FIGURE = 1e12;

/** The figures are an agent's word. Totals and metrics take only what is finite, not negative and, of tokens, whole. */
export function countableUsage(reported: Usage): Usage {
  const usage = { ...NO_USAGE };
  for (const figure of USAGE_FIGURES) {
    if (reported[figure] === undefined) continue;
    const bounded = Math.min(Math.max(reported[figure] || 0, 0), MAX_FIGURE);
    usage[figure] = figure === "costUsd" ? bounded : Math.round(bounded);
  }
  return usage;
}
