import { Failure, limitText, type TurnInput, type TurnResult, type Usage } from "agent-drover/driver";
import { type AgentOptions, LoopAgent } from "./agent/index.ts";
import { ANCHOR, History } from "./history.ts";
import type { Message } from "./kernel/index.ts";
import { type LoopDefinition, modelOptions } from "./provider.ts";
import type { LoopSettings } from "./settings.ts";
import { failureOf } from "./translate.ts";

export const SUMMARY_INSTRUCTIONS =
  "Summarise this transcript of a coding agent's work, so that it can go on from the summary alone. Keep what the user " +
  "asked for and decided, what was done and learnt, the names of files, and what is left to do.";

/** Less than a token is worth, so that the transcript fits even when the conversation no longer does. */
const BYTES_PER_TOKEN = 2;
const RESULT_LIMIT = { maxBytes: 2048, maxLines: 40 };
const FULL = 0.8;

export async function compactThread(definition: LoopDefinition, input: TurnInput<LoopSettings>): Promise<TurnResult> {
  const history = await History.load(input.thread);
  if (history.messages.length === 0) return { stopReason: "end_turn", anchor: ANCHOR };
  const model = await modelOptions(definition, input.thread, input.signal);
  const { summary, usage } = await summarize(history.messages, model, input);
  input.emit({ type: "usage_update", usage });
  history.restart();
  await history.save([summary]);
  return { stopReason: "end_turn", anchor: ANCHOR };
}

export function isNearlyFull({ usedTokens }: History, { contextTokens }: LoopSettings): boolean {
  return usedTokens >= contextTokens * FULL;
}

/** What the user has just said stays word for word, so an automatic compaction ends before it. */
export function endOfPast(messages: readonly Message[]): number {
  return messages.findLastIndex(({ role }) => role !== "user") + 1;
}

/** A prompt that is itself too long must not cost the thread its detail. */
export function wouldShrink(messages: readonly Message[]): boolean {
  const end = endOfPast(messages);
  return JSON.stringify(messages.slice(0, end)).length > JSON.stringify(messages.slice(end)).length;
}

/** The one message that stands for `messages`. */
export async function summarize(
  messages: readonly Message[],
  model: AgentOptions,
  { thread, signal, emit }: TurnInput<LoopSettings>,
): Promise<{ summary: Message; usage: Usage }> {
  emit({ type: "runtime_status", code: "compacting" });
  const limit = { maxBytes: thread.agent.settings.contextTokens * BYTES_PER_TOKEN, maxLines: Infinity };
  const transcript = limitText(messages.map(render).join("\n\n"), limit);
  const stream = new LoopAgent({ ...model, instructions: SUMMARY_INSTRUCTIONS }).stream({ input: transcript, signal });
  stream.discardEvents();
  const result = await stream.result;
  if (result.status === "aborted") throw failureOf(result.error);
  if (result.status !== "completed" || result.stopReason !== "end_turn" || !result.text.trim())
    throw new Failure("runtime_error", "The model gave no whole summary, so the conversation was kept as it is.");
  return {
    summary: { role: "user", text: `A summary of the conversation so far:\n${result.text}` },
    usage: result.usage,
  };
}

function render(message: Message): string {
  if (message.role === "user") return `User: ${message.text}`;
  if (message.role === "tool")
    return `Result of ${message.name} (${message.status}): ${limitText(message.text, RESULT_LIMIT)}`;
  const calls = message.calls.map(
    ({ name, input }) => `\nCalls ${name} ${limitText(JSON.stringify(input), RESULT_LIMIT)}`,
  );
  return `Agent: ${message.text}${calls.join("")}`;
}
