import { createInterface } from "node:readline/promises";
import type { Drover, EventOf } from "../api/types.ts";
import { harmless } from "./print.ts";

export async function answerCard(
  drover: Drover,
  card: EventOf<"tool_approval_request" | "user_input_request">,
): Promise<void> {
  if (card.type === "tool_approval_request") {
    await drover.decide(card.decisionId, { approve: await confirm(`Allow ${card.toolName}?`) });
    return;
  }
  const answers = [];
  for (const { id, text } of card.questions) answers.push({ questionId: id, text: await ask(`${text} `) });
  await drover.decide(card.decisionId, { answers });
}

export async function confirm(question: string): Promise<boolean> {
  return /^y(es)?$/i.test((await ask(`${question} [y/N] `)).trim());
}

async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  return terminal.question(harmless(question)).finally(() => terminal.close());
}
