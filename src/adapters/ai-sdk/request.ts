import { z } from "zod";
import { Answer } from "../../port/decisions.ts";
import { parseInput } from "../../resources/common.ts";
import { type InlineFile, type Intent, refuse, turnRequest } from "../exchange.ts";
import { QUESTION_TOOL } from "./translate.ts";

const Part = z.object({
  type: z.string(),
  text: z.string().optional(),
  url: z.string().optional(),
  mediaType: z.string().optional(),
  filename: z.string().optional(),
  toolName: z.string().optional(),
  toolCallId: z.string().optional(),
  providerExecuted: z.boolean().optional(),
  state: z.string().optional(),
  output: z.unknown().optional(),
  errorText: z.string().optional(),
  approval: z.object({ id: z.string(), approved: z.boolean().optional(), reason: z.string().optional() }).optional(),
});
type Part = z.infer<typeof Part>;

export const ChatRequest = z.object({ messages: z.array(z.unknown()).min(1).describe("Only the last one counts.") });
const LastMessage = z.object({ role: z.string(), parts: z.array(Part) });
const Answers = z.object({ answers: z.array(Answer) });

/** The thread holds the conversation, so only the last message counts. */
export function readChatRequest(body: unknown): Intent {
  const { messages } = parseInput(ChatRequest, { messages: Object(body).messages?.slice?.(-1) });
  const { role, parts } = parseInput(LastMessage, messages[0], "last message");
  if (role === "user") {
    const texts = parts.flatMap(({ type, text }) => (type === "text" && text ? text : []));
    return { request: turnRequest(texts, parts.filter(({ type }) => type === "file").map(inlineFile)) };
  }
  return (
    parts.map(answerIn).findLast(Boolean) ??
    refuse("The last message must be the user's, or answer an approval or a question.")
  );
}

function answerIn({
  state,
  approval,
  toolName,
  toolCallId,
  providerExecuted,
  output,
  errorText,
}: Part): Intent | undefined {
  if (state === "approval-responded" && approval)
    return { decisionId: approval.id, answer: { approve: approval.approved === true, reason: approval.reason } };
  if (toolName !== QUESTION_TOOL || providerExecuted || !toolCallId) return undefined;
  if (state === "output-error") return { decisionId: toolCallId, answer: { approve: false, reason: errorText } };
  if (state !== "output-available") return undefined;
  return { decisionId: toolCallId, answer: parseInput(Answers, output, `output of ${QUESTION_TOOL}`) };
}

function inlineFile({ url = "", mediaType = "", filename }: Part): InlineFile {
  const header = /^data:[^,]{0,200};base64,/.exec(url)?.[0];
  if (!header) refuse("A file must come as a base64 data: URL. Drover fetches no address that a message names.");
  return { mimeType: mediaType, base64: url.slice(header.length), name: filename };
}
