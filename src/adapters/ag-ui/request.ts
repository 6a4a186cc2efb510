import { z } from "zod";
import { Answer, ApprovalOptionId } from "../../port/decisions.ts";
import { parseInput } from "../../resources/common.ts";
import { type InlineFile, type Intent, refuse, turnRequest } from "../exchange.ts";

/** The client's own names for the conversation and the run, which its events must repeat. */
export interface Run {
  readonly threadId: string;
  readonly runId: string;
}

export const ApprovalReply = z.object({
  approved: z.boolean(),
  forThread: z.boolean().optional().describe("Also allow the same for the rest of the thread."),
  reason: z.string().optional().describe("Why not. The agent reads it."),
});
export const QuestionReply = z.object({ answers: z.array(Answer) });

const Resume = z.object({
  interruptId: z.string(),
  status: z.enum(["resolved", "cancelled"]),
  payload: z.unknown().optional(),
});

export const RunInput = z.object({
  threadId: z.string(),
  runId: z.string(),
  messages: z.array(z.unknown()).describe("Only the last one counts."),
  context: z.array(z.object({ description: z.string(), value: z.string() })).default([]),
  resume: z.array(Resume).max(1, "must answer the one interrupt that the last run ended with").default([]),
});

const Part = z.object({
  type: z.string(),
  text: z.string().optional(),
  source: z.object({ type: z.string(), value: z.string(), mimeType: z.string().optional() }).optional(),
});
const UserMessage = z.object({ role: z.literal("user"), content: z.union([z.string(), z.array(Part)]) });

/** The thread holds the conversation, so only the last message counts. */
export function readRunInput(body: unknown): { readonly run: Run; readonly intent: Intent } {
  const { messages, context, resume, ...run } = parseInput(RunInput, body);
  if (resume[0]) return { run, intent: answerIn(resume[0]) };
  const { content } = parseInput(UserMessage, messages.at(-1), "last message");
  const parts = typeof content === "string" ? [{ type: "text", text: content }] : content;
  const request = turnRequest(
    parts.flatMap(({ text }) => text ?? []),
    parts.filter(({ type }) => type !== "text").map(inlineFile),
  );
  const sections = context.map(({ description, value }) => `## ${description}\n\n${value}`);
  return { run, intent: { request: { ...request, context: sections.join("\n\n") || undefined } } };
}

function answerIn({ interruptId: decisionId, status, payload }: z.infer<typeof Resume>): Intent {
  if (status === "cancelled") return { decisionId, answer: { approve: false } };
  if ("answers" in Object(payload)) return { decisionId, answer: parseInput(QuestionReply, payload, "payload") };
  const { approved, forThread, reason } = parseInput(ApprovalReply, payload, "payload");
  const choice = approved && forThread ? { optionId: ApprovalOptionId.enum.allow_thread } : { approve: approved };
  return { decisionId, answer: { ...choice, reason } };
}

function inlineFile({ source }: z.infer<typeof Part>): InlineFile {
  if (source?.type !== "data") refuse("A file must come as data. Drover fetches no address that a message names.");
  return { mimeType: source.mimeType ?? "", base64: source.value };
}
