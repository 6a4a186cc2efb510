import type { Fields } from "../../api/handles/fields.ts";
import type { Answer, Drover, Question, StoredEvent } from "../../api/types.ts";
import { describeTool, revealControls } from "../../chat/describe.ts";
import type { ApprovalCard, Card, QuestionCard } from "../../chat/message.ts";
import { hasCode } from "../../port/errors.ts";
import { describeError } from "../exit.ts";
import type { AskOptions } from "./screen.ts";
import { harmless, paint } from "./text.ts";
import { changeLines } from "./view.ts";

export interface Dialogue {
  note(text: string): void;
  ask(question: string, options?: AskOptions): Promise<string>;
}

/** Puts cards to the person one at a time. One that is settled elsewhere is withdrawn. */
export class Cards {
  readonly #drover: Drover;
  readonly #dialogue: Dialogue;
  readonly #open = new Map<string, AbortController>();
  #queue = Promise.resolve();

  constructor(drover: Drover, dialogue: Dialogue) {
    this.#drover = drover;
    this.#dialogue = dialogue;
  }

  take(event: StoredEvent): void {
    if (!("decisionId" in event)) return;
    this.#open.get(event.decisionId)?.abort();
    this.#open.delete(event.decisionId);
    if (event.status !== "pending") return;
    const asking = new AbortController();
    this.#open.set(event.decisionId, asking);
    this.#queue = this.#queue.then(() => this.#put(event, asking.signal));
  }

  withdrawAll(): void {
    for (const asking of this.#open.values()) asking.abort();
  }

  async #put(card: Card, signal: AbortSignal): Promise<void> {
    const { note, ask } = this.#dialogue;
    const dialogue: Dialogue = { note, ask: (question, options) => ask(question, { ...options, signal }) };
    while (!signal.aborted) {
      try {
        const answer = await (card.type === "tool_approval_request" ? approve(card, dialogue) : fill(card, dialogue));
        return void (await this.#drover.decide(card.decisionId, answer));
      } catch (error) {
        if (!signal.aborted) note(paint("red", describeError(error)));
        if (!hasCode(error, "invalid_answer")) return;
      }
    }
  }
}

/** What is approved is shown whole. */
async function approve(card: ApprovalCard, { note, ask }: Dialogue): Promise<Fields<"decide">> {
  const description = describeTool(card);
  const lines = [
    paint("yellow", `? ${revealControls(description.verb)} ${description.subject}`),
    ...changeLines(description),
  ];
  note([...lines, ...(card.description ? [paint("dim", card.description)] : [])].join("\n"));
  let typed = "";
  while (!typed) typed = (await ask("Allow? [y]es, [a]lways in this thread, [n]o, or say why not: ")).trim();
  if (/^y(es)?$/i.test(typed)) return { approve: true };
  if (/^a(lways)?$/i.test(typed)) return { optionId: "allow_thread" };
  return { approve: false, reason: /^no?$/i.test(typed) ? undefined : typed };
}

async function fill({ message, url, questions }: QuestionCard, { note, ask }: Dialogue): Promise<Fields<"decide">> {
  note(harmless([message, url].filter(Boolean).join("\n")));
  if (questions.length === 0) return /^y/i.test(await ask("Go on? [y/N] ")) ? { answers: [] } : { approve: false };
  const answers: Answer[] = [];
  for (const question of questions) {
    const options = (question.options ?? []).map(
      ({ label, description }, index) => `  ${index + 1}. ${harmless(label)} ${paint("dim", description ?? "")}`,
    );
    note([paint("yellow", `? ${question.text}`), ...options].join("\n"));
    const typed = await ask(`${hintFor(question)}, or /decline: `, { secret: question.secret });
    if (typed.trim() === "/decline") return { approve: false };
    answers.push(answerTo(question, typed));
  }
  return { answers };
}

function hintFor({ kind, allowCustom }: Question): string {
  const hints = {
    single_select: "A number",
    multi_select: "Numbers",
    text: "Your answer",
    number: "A number",
    boolean: "y or n",
  };
  return hints[kind] + (allowCustom ? ", your own words" : "");
}

/** The service reads numbers, yes and no, and an option's label from text. */
function answerTo({ id: questionId, options = [] }: Question, text: string): Answer {
  if (!text.trim()) return { questionId, skipped: true };
  const chosen = text
    .trim()
    .split(/[\s,]+/)
    .map((number) => options[Number(number) - 1]?.id);
  return chosen.every((id) => id !== undefined) ? { questionId, optionIds: chosen } : { questionId, text };
}
