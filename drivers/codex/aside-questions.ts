import { answerLabels, buildQuestions } from "agent-drover/driver";
import type { Turn } from "./turn.ts";
import type { ItemOf } from "./wire.ts";

/** Newer models ask in a message and work on meanwhile. Codex expects the answer as ordinary input. */
export class AsideQuestions {
  readonly #turn: Turn;
  readonly #cards: Promise<string | undefined>[] = [];

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  ask({ id, questions }: ItemOf<"agentMessage">): void {
    if (questions?.length) this.#cards.push(this.#answer(id, questions));
  }

  /** Waits for the open cards, and returns the answers that no running native turn took in. */
  async leftOver(): Promise<string> {
    const answers = await Promise.all(this.#cards.splice(0));
    return answers.filter(Boolean).join("\n");
  }

  async #answer(id: string, asked: NonNullable<ItemOf<"agentMessage">["questions"]>): Promise<string | undefined> {
    const { outlet, signal } = this.#turn;
    const questions = buildQuestions(asked.map(({ title, options }) => ({ text: title, options, allowCustom: true })));
    const outcome = await outlet.ask({ purpose: "question", questions }, { signal });
    if (outcome.status !== "submitted") return undefined;
    const text = questions
      .map(
        (question, index) =>
          `${question.text}\n${answerLabels(question, outcome.answers[index]).join(", ") || "(skipped)"}`,
      )
      .join("\n\n");
    return (await this.#turn.running?.steer({ id, text, consumed: () => {} })) ? undefined : text;
  }
}
