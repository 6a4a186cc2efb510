export { checkAnswers, maskSecrets } from "./answers.ts";
export { answerLabels, buildQuestions, type QuestionDraft } from "./build.ts";
export { type Elicitation, type ElicitationResult, elicit } from "./elicit.ts";
export { askPlanApproval, planCard, planVerdict } from "./plan.ts";
