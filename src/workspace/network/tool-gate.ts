/**
 * How a tool call begins in the replies of Anthropic, OpenAI (Responses and Chat Completions) and Google. Within a JSON
 * string the quotes are escaped, so no text that a model writes can match.
 */
const TOOL_CALL =
  /"(?:tool_use|\w{1,32}_call)"\s*[,}]|"tool_calls"\s*:\s*\[\s*\{|"(?:functionCall|function_call)"\s*:\s*\{/;
/** Enough of the last chunk to find a match that two chunks share. */
const OVERLAP = 64;

/** What a turn wants to know of its agent's model calls. */
export interface ModelCallWatcher {
  onRequest(): void;
  /** The reply is held back at its first tool call until this resolves. Never rejects. */
  beforeTool(): Promise<void>;
}

/** Passes a reply on as it comes, the text before a tool call too. An event that is cut in two cannot be acted on. */
export async function* holdAtFirstTool(
  reply: AsyncIterable<Buffer>,
  watcher: ModelCallWatcher,
): AsyncGenerator<Buffer> {
  let tail: string | undefined = "";
  for await (const chunk of reply) {
    const text: string | undefined = tail === undefined ? undefined : tail + chunk.toString("latin1");
    const at = text?.search(TOOL_CALL) ?? -1;
    if (text === undefined || at === -1) {
      tail = text?.slice(-OVERLAP);
      yield chunk;
      continue;
    }
    const cut = Math.max(0, at - (text.length - chunk.length));
    if (cut > 0) yield chunk.subarray(0, cut);
    await watcher.beforeTool();
    tail = undefined;
    yield chunk.subarray(cut);
  }
}
