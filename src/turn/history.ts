import type { Message, MessagePart } from "../port/messages.ts";
import { limitText, type OutputLimit } from "./output-limit.ts";

/** About 50,000 tokens: a long memory that still leaves room in a small context. */
const MAX_CHARACTERS = 200_000;
const TURN_LIMIT: OutputLimit = { maxBytes: MAX_CHARACTERS / 2, maxLines: Number.POSITIVE_INFINITY };
const TOOL_LIMIT: OutputLimit = { maxBytes: 2000, maxLines: 40 };

/** Retells earlier turns, given newest first, to a native session that never saw them. The oldest give way. */
export async function retellHistory(turns: AsyncIterable<readonly Message[]>): Promise<string | undefined> {
  const told: string[] = [];
  let length = 0;
  for await (const messages of turns) {
    if (!messages.some(({ role }) => role === "assistant")) continue;
    const lines = messages.flatMap((message) => message.content.flatMap((part) => retellPart(part, message)));
    const turn = limitText(lines.join("\n\n"), TURN_LIMIT);
    length += turn.length;
    told.push(length > MAX_CHARACTERS ? "[Older turns are left out.]" : turn);
    if (length > MAX_CHARACTERS) break;
  }
  if (told.length === 0) return undefined;
  const lead = "This conversation began in an earlier session. Here is its record, for you to continue from.";
  return `${lead}\n\n<earlier_conversation>\n${told.reverse().join("\n\n")}\n</earlier_conversation>`;
}

function retellPart(part: MessagePart, { role, actor }: Message): string[] {
  const brief = (value: unknown): string => limitText(JSON.stringify(value ?? null), TOOL_LIMIT);
  switch (part.type) {
    case "text":
      return [`[${actor ? `${role} ${actor}` : role}]\n${part.text}`];
    case "tool-call":
      return [`[tool call: ${part.toolName}]\n${brief(part.input)}`];
    case "tool-result":
      return [`[tool result: ${part.status}]\n${brief(part.result)}`];
    default:
      return [];
  }
}
