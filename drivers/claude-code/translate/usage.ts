import { addUsage, type ContextSize, type DriverEvent, NO_USAGE, type Usage } from "agent-drover/driver";
import type { ApiUsage, ModelUsage, ResultFrame, StreamFrame } from "../wire.ts";

/**
 * What one turn has spent. The stream's counts let a budget stop the turn early; each result then replaces them with the
 * CLI's own account, which adds cost, sub-agents and side calls.
 */
export class UsageMeter {
  #settled = NO_USAGE;
  /** The finished model calls since the last result. */
  #streamed = NO_USAGE;
  #call: { model?: string; usage: ApiUsage } | undefined;
  #context: ContextSize | undefined;

  streamed({ event }: StreamFrame): DriverEvent[] {
    if (event.type === "message_start") this.#call = { model: event.message.model, usage: event.message.usage ?? {} };
    if (event.type !== "message_delta") return [];
    const call = callUsage(this.#call?.usage ?? {}, event.usage ?? {});
    this.#streamed = addUsage(this.#streamed, call);
    this.#context = { ...this.#context, usedTokens: call.inputTokens + call.outputTokens };
    return [this.#update()];
  }

  /** The CLI's account of the calls since the last result. It may lag behind the stream. */
  counted(spent: Usage): DriverEvent {
    if (spent.inputTokens >= this.#streamed.inputTokens) this.#streamed = spent;
    return this.#update();
  }

  compacted(usedTokens: number): void {
    this.#context = { ...this.#context, usedTokens };
  }

  /** The result's other figures won't do: `usage` omits sub-agents, and `total_cost_usd` is a running total. */
  settle({ model_usage_since_last_result: models }: ResultFrame): DriverEvent {
    const spent = models ? totalUsage(models) : this.#streamed;
    this.#settled = addUsage(this.#settled, spent);
    this.#streamed = NO_USAGE;
    const maxTokens = models?.[this.#call?.model ?? ""]?.contextWindow;
    if (this.#context && maxTokens) this.#context = { ...this.#context, maxTokens };
    return this.#update();
  }

  #update(): DriverEvent {
    return { type: "usage_update", usage: addUsage(this.#settled, this.#streamed), context: this.#context };
  }
}

export function totalUsage(models: Record<string, ModelUsage>): Usage {
  return Object.values(models)
    .map(modelUsage)
    .reduce(addUsage, { ...NO_USAGE });
}

/** The counts at a message's end are totals, and some endpoints give the input only then. */
function callUsage(start: ApiUsage, end: ApiUsage): Usage {
  const count = (name: keyof ApiUsage): number => Math.max(start[name] ?? 0, end[name] ?? 0);
  return modelUsage({
    inputTokens: count("input_tokens"),
    outputTokens: count("output_tokens"),
    cacheReadInputTokens: count("cache_read_input_tokens"),
    cacheCreationInputTokens: count("cache_creation_input_tokens"),
  });
}

function modelUsage(usage: ModelUsage): Usage {
  return {
    inputTokens: usage.inputTokens + usage.cacheReadInputTokens + usage.cacheCreationInputTokens,
    outputTokens: usage.outputTokens,
    cachedInputTokens: usage.cacheReadInputTokens,
    cacheWriteTokens: usage.cacheCreationInputTokens,
    reasoningTokens: usage.thinkingTokens,
    costUsd: usage.costUSD,
  };
}
