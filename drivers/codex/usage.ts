import type { ContextSize, Usage } from "agent-drover/driver";
import type { TokenUsage } from "./wire.ts";

/**
 * What a report adds to the one before it. `last` is a single model call, but Codex 0.177 repeats a report on resume,
 * after a failed call and after a compaction: only a `total` that rose shows that the call is new.
 */
export function spentSince(previous: TokenUsage | undefined, { total, last }: TokenUsage): Usage {
  const spent = (figure: keyof typeof total): number =>
    previous ? Math.max(0, (total[figure] ?? 0) - (previous.total[figure] ?? 0)) : (last[figure] ?? 0);
  return {
    inputTokens: spent("inputTokens"),
    outputTokens: spent("outputTokens"),
    cachedInputTokens: spent("cachedInputTokens"),
    cacheWriteTokens: spent("cacheWriteInputTokens"),
    reasoningTokens: spent("reasoningOutputTokens"),
  };
}

export function contextOf({ last, modelContextWindow }: TokenUsage): ContextSize {
  return { usedTokens: last.totalTokens, maxTokens: modelContextWindow ?? undefined };
}
