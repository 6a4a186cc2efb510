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

export const NO_USAGE: Usage = Object.freeze({ inputTokens: 0, outputTokens: 0 });

/** How full the model's context is. This is size, not spend. */
export const ContextSize = z.object({ usedTokens: z.number(), maxTokens: z.number().optional() });
export type ContextSize = z.infer<typeof ContextSize>;

export function addUsage(left: Usage, right: Usage): Usage {
  const sum = { ...left };
  for (const figure of Usage.keyof().options) {
    const added = right[figure];
    if (added !== undefined) sum[figure] = (left[figure] ?? 0) + added;
  }
  return sum;
}
