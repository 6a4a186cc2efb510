import type { Steps } from "./events.ts";
import type { Delta, Prompt, Thinking, Thought } from "./ports.ts";
import type { Scope } from "./scope.ts";
import { delay } from "./timing.ts";

/** One round's thinking: recall, trim, and ask the thinker until it answers or the retries run out. */
export async function* think(scope: Scope, bounds: string): Steps<Thought> {
  const { ports, limits, signal } = scope;
  const prompt = await preparePrompt(scope, bounds);
  for (let attempt = 1; ; attempt += 1) {
    signal.throwIfAborted();
    try {
      const thinking = ports.thinker.think(prompt, signal);
      return isStream(thinking) ? yield* relay(thinking, ports.sandbox.ruleOnText === null) : await thinking;
    } catch (error) {
      if (signal.aborted || attempt > limits.thinkRetries) throw error;
      const wait = ports.thinker.retryDelay ? ports.thinker.retryDelay(error, attempt) : 0;
      if (wait === undefined) throw error;
      yield { type: "retry", attempt, error };
      if (wait > 0) await delay(wait, signal);
    }
  }
}

export function isStream(thinking: Thinking): thinking is AsyncGenerator<Delta, Thought> {
  return Symbol.asyncIterator in thinking;
}

async function preparePrompt({ ports, progress, signal }: Scope, bounds: string): Promise<Prompt> {
  const { budget, hooks, memory } = ports;
  const { messages, reflection } = progress;
  const round = progress.round + 1;
  const memories = await memory.recall({ round, messages }, signal);
  const prompt = { round, context: [...progress.context], messages, memories, bounds, reflection };
  await hooks.beforeThink(prompt);
  return {
    ...prompt,
    context: await budget.trimContext(prompt.context, budget.maxTokens),
    messages: await budget.trimMessages(messages, budget.maxTokens),
  };
}

async function* relay(stream: AsyncIterator<Delta, Thought>, audible: boolean): Steps<Thought> {
  try {
    for (;;) {
      const next = await stream.next();
      if (next.done) return next.value;
      if (audible) yield { type: "delta", kind: next.value.kind, text: next.value.text };
    }
  } finally {
    // A consumer that stops here must not leave the model's request open.
    await stream.return?.();
  }
}
