import { compileJsonSchema } from "../policy/json-schema.ts";
import type { Answer, Question, Questionnaire } from "../port/decisions.ts";
import { DroverError } from "../port/errors.ts";
import { answerLabels } from "./build.ts";

export const SECRET_MASK = "[secret]";

const DECIMAL = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;
const YES = /^(?:y|yes|true)$/i;
const NO = /^(?:n|no|false)$/i;

/**
 * Returns one answer for each question, in order and in canonical form: a number, a yes or an option's label that was
 * typed as `text` becomes its `value` or option. Throws `invalid_answer`, which never quotes what was answered.
 */
export function checkAnswers(card: Questionnaire, answers: readonly Answer[]): Answer[] {
  const byId = new Map(answers.map((answer) => [answer.questionId, answer]));
  const ids = new Set(card.questions.map((question) => question.id));
  if (answers.some((answer) => !ids.has(answer.questionId))) {
    throw new DroverError(
      "invalid_answer",
      `An answer names an unknown question. The card has ${[...ids].join(", ")}.`,
    );
  }
  const repeated = answers.find((answer) => byId.get(answer.questionId) !== answer);
  if (repeated || byId.size < answers.length) {
    throw new DroverError("invalid_answer", `${repeated?.questionId ?? "A question"} is answered more than once.`);
  }
  return card.questions.map((question) => checkAnswer(question, byId.get(question.id)));
}

/** The answers as they may be shown, logged and stored. */
export function maskSecrets(card: Questionnaire, answers: readonly Answer[]): Answer[] {
  const secret = new Set(card.questions.flatMap((question) => (question.secret ? question.id : [])));
  return answers.map((answer) =>
    secret.has(answer.questionId) && !answer.skipped ? { questionId: answer.questionId, text: SECRET_MASK } : answer,
  );
}

function checkAnswer(question: Question, given: Answer | undefined): Answer {
  const content = contentOf(question, given);
  if (Object.keys(content).length === 0) {
    if (question.required) refuse(question, "needs an answer");
    if (!given?.skipped && question.required !== false) refuse(question, "needs an answer, or `skipped: true`");
    return { questionId: question.id, skipped: true };
  }
  if (given?.skipped) refuse(question, "is both skipped and answered");

  const answer = { questionId: question.id, ...(question.options ? choice : entry)(question, content) };
  if (question.constraints) {
    const labels = answerLabels(question, answer);
    const value = question.kind === "multi_select" ? labels : (answer.value ?? labels[0]);
    const checked = compileJsonSchema(question.constraints, `The constraints of ${question.id}`)(value);
    if (!checked.ok) refuse(question, checked.problem);
  }
  return answer;
}

type Content = Pick<Answer, "optionIds" | "text" | "value">;

/** Forms send their empty fields too. Space around a line is an accident, but in a secret or a block it may count. */
function contentOf(question: Question, { optionIds, text = "", value }: Content = {}): Content {
  const keepsSpace = question.secret || text.trim().includes("\n");
  return {
    ...(optionIds?.length ? { optionIds } : {}),
    ...(text.trim() && { text: keepsSpace ? text : text.trim() }),
    ...(value !== undefined && { value }),
  };
}

function choice(question: Question, { optionIds = [], text, value }: Content): Content {
  const options = question.options ?? [];
  const ids = options.map((option) => option.id);
  const expected = `takes \`optionIds\` from ${ids.join(", ")}${question.allowCustom ? ", or `text`" : ""}`;
  if (value !== undefined || optionIds.some((id) => !ids.includes(id))) refuse(question, expected);

  const named = options.filter(({ label }) => label.toLowerCase() === text?.toLowerCase());
  const typed = named.length === 1 ? named[0] : named.find(({ label }) => label === text);
  const custom = typed ? undefined : text;
  if (custom && !question.allowCustom) refuse(question, expected);

  const chosen = ids.filter((id) => id === typed?.id || optionIds.includes(id));
  if (question.kind === "single_select" && chosen.length + (custom ? 1 : 0) > 1) refuse(question, "takes one answer");
  return { ...(chosen.length > 0 && { optionIds: chosen }), ...(custom && { text: custom }) };
}

function entry(question: Question, { optionIds, text, value }: Content): Content {
  if (optionIds) refuse(question, "has no options");
  if (question.kind === "text") return value === undefined ? { text } : refuse(question, "takes `text`");
  if (text !== undefined && value !== undefined) refuse(question, "takes `value` or `text`, not both");
  const read = value ?? typedValue(text?.trim() ?? "");
  if (question.kind === "number" ? Number.isFinite(read) : typeof read === "boolean") return { value: read };
  return refuse(question, question.kind === "number" ? "takes a number, such as 1200.5" : "takes true or false");
}

function typedValue(text: string): number | boolean | undefined {
  if (DECIMAL.test(text)) return Number(text);
  return YES.test(text) || (NO.test(text) ? false : undefined);
}

function refuse({ id }: Question, problem: string): never {
  throw new DroverError("invalid_answer", `${id} ${problem}.`, { details: { questionId: id } });
}
