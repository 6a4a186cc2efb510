import type { TurnChannel } from "../port/context.ts";
import type { DecisionOptions, Questionnaire, QuestionOutcome } from "../port/decisions.ts";
import { SECRET_MASK } from "../questions/answers.ts";
import { answerLabels, buildQuestions } from "../questions/build.ts";
import type { Countdown } from "./countdown.ts";
import type { ToolAnswers, ToolContext } from "./tool.ts";

interface Audience {
  readonly toolCallId: string;
  readonly ask?: TurnChannel["ask"];
  readonly progress?: (text: string) => void;
}

/** What one call has to do with people. Disposing of it withdraws open cards, and silences a tool that runs on. */
export class ToolDialog implements Disposable {
  readonly #audience: Audience;
  readonly #countdown: Countdown;
  readonly #ended = new AbortController();
  readonly #secrets: string[] = [];

  constructor(audience: Audience, countdown: Countdown) {
    this.#audience = audience;
    this.#countdown = countdown;
  }

  async ask({ message, questions: drafts }: Parameters<ToolContext["ask"]>[0]): Promise<ToolAnswers> {
    const questions = buildQuestions(drafts);
    const outcome = await this.askCard({ purpose: "question", message, questions });
    if (outcome.status !== "submitted") return outcome;
    const answers = questions.map((question, index) => {
      const answer = outcome.answers[index];
      return { questionId: question.id, ...answer, labels: answerLabels(question, answer) };
    });
    return { status: "submitted", answers };
  }

  async askCard(card: Questionnaire, options?: Pick<DecisionOptions, "signal">): Promise<QuestionOutcome> {
    const { ask, toolCallId } = this.#audience;
    const signal = options?.signal ? AbortSignal.any([this.#ended.signal, options.signal]) : this.#ended.signal;
    if (!ask || signal.aborted) return { status: "cancelled", reason: "Nobody can be asked." };
    using _paused = this.#countdown.pause();
    const outcome = await ask({ ...card, toolCallId }, { signal });
    const answers = outcome.status === "submitted" ? outcome.answers : [];
    const secrets = card.questions.flatMap((question, index) =>
      question.secret ? answerLabels(question, answers[index]) : [],
    );
    // A result may hold a secret as it is, or inside JSON text.
    this.#secrets.push(...secrets.flatMap((secret) => [JSON.stringify(secret).slice(1, -1), secret]));
    return outcome;
  }

  progress(text: string): void {
    if (!this.#ended.signal.aborted) this.#audience.progress?.(text);
  }

  /** Hides the secret answers that this call was given. */
  mask(text: string): string {
    return this.#secrets.reduce((rest, secret) => rest.replaceAll(secret, SECRET_MASK), text);
  }

  maskValue(value: unknown): unknown {
    if (this.#secrets.length === 0) return value;
    return JSON.parse(JSON.stringify(value), (_key, leaf: unknown) => {
      if (typeof leaf !== "string" && typeof leaf !== "number") return leaf;
      const masked = this.mask(String(leaf));
      return masked === String(leaf) ? leaf : masked;
    });
  }

  [Symbol.dispose](): void {
    this.#ended.abort("The call has ended.");
  }
}
