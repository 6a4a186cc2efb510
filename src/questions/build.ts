import type { Answer, Question } from "../port/decisions.ts";

/** A question as a runtime or a tool puts it. `null` is as good as absent, so wire values fit as they come. */
export interface QuestionDraft extends Pick<Question, "text" | "required" | "constraints"> {
  /** A short title, shown before the text. */
  readonly header?: string | null;
  readonly options?: readonly (string | { readonly label: string; readonly description?: string | null })[] | null;
  readonly multiSelect?: boolean | null;
  readonly allowCustom?: boolean | null;
  readonly secret?: boolean | null;
  /** For a question with no options. Default: `text`. */
  readonly kind?: "text" | "number" | "boolean";
}

/** Numbers questions `q1`, `q2`, and their options `q1.o1`, `q1.o2`. */
export function buildQuestions(drafts: readonly QuestionDraft[]): Question[] {
  return drafts.map((draft, index) => {
    const id = `q${index + 1}`;
    const { header, text, required, secret, constraints } = draft;
    return {
      id,
      text: header && header !== text ? `${header}: ${text}` : text,
      ...shapeOf(draft, id),
      ...(required !== undefined && { required }),
      ...(secret && { secret }),
      ...(constraints && { constraints }),
    };
  });
}

/** An answer in words: the chosen options' labels, then any text or value. Empty if the question was skipped. */
export function answerLabels(question: Question, answer: Answer | undefined): string[] {
  const chosen = (question.options ?? []).filter((option) => answer?.optionIds?.includes(option.id));
  const own = answer?.text ?? answer?.value;
  return [...chosen.map((option) => option.label), ...(own === undefined ? [] : [String(own)])];
}

function shapeOf(draft: QuestionDraft, questionId: string): Pick<Question, "kind" | "options" | "allowCustom"> {
  if (!draft.options?.length) return { kind: draft.kind ?? "text" };
  return {
    kind: draft.multiSelect ? "multi_select" : "single_select",
    options: draft.options.map((option, index) => {
      const { label, description } = typeof option === "string" ? { label: option, description: null } : option;
      return { id: `${questionId}.o${index + 1}`, label, ...(description && { description }) };
    }),
    ...(draft.allowCustom && { allowCustom: true }),
  };
}
