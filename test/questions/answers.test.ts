import fc from "fast-check";
import { expect, test } from "vitest";
import { Questionnaire } from "../../src/port/decisions.ts";
import { answerLabels, buildQuestions, checkAnswers, maskSecrets } from "../../src/questions/index.ts";

const drafts = {
  single: { text: "Colour?", options: ["Red", "Blue"], required: true },
  multi: {
    text: "Sizes?",
    options: ["S", "M", "L"],
    multiSelect: true,
    allowCustom: true,
    constraints: { maxItems: 2 },
  },
  text: { text: "Mail?", constraints: { format: "email" } },
  number: { text: "Port?", kind: "number", constraints: { type: "integer", minimum: 0 } },
  boolean: { text: "Sure?", kind: "boolean" },
  secret: { text: "Key?", secret: true, constraints: { pattern: "^ ?k-" } },
};
const cardOf = (...questions) => ({ purpose: "question", questions: buildQuestions(questions) });
const check = (kind, answer) => checkAnswers(cardOf(drafts[kind]), [{ questionId: "q1", ...answer }]);

test("questions and options are numbered, and a runtime's nulls leave no trace", () => {
  const card = cardOf(
    { header: "Size", text: "Which?", options: [{ label: "S", description: null }, "L"] },
    { text: "Why?", options: null, secret: null, allowCustom: true },
  );
  expect(Questionnaire.parse(card).questions).toEqual([
    {
      id: "q1",
      text: "Size: Which?",
      kind: "single_select",
      options: [
        { id: "q1.o1", label: "S" },
        { id: "q1.o2", label: "L" },
      ],
    },
    { id: "q2", text: "Why?", kind: "text" },
  ]);
});

test.each([
  ["single", { optionIds: ["q1.o2"], text: "" }, { optionIds: ["q1.o2"] }, ["Blue"]],
  ["single", { text: " blue " }, { optionIds: ["q1.o2"] }, ["Blue"]],
  ["multi", { optionIds: ["q1.o3", "q1.o3"], text: "XL" }, { optionIds: ["q1.o3"], text: "XL" }, ["L", "XL"]],
  ["text", { text: "a@example.com\n" }, { text: "a@example.com" }, ["a@example.com"]],
  ["text", { skipped: true }, { skipped: true }, []],
  ["number", { value: 0 }, { value: 0 }, ["0"]],
  ["number", { text: " 8080 " }, { value: 8080 }, ["8080"]],
  ["boolean", { text: "No" }, { value: false }, ["false"]],
  ["secret", { text: " k-1 " }, { text: " k-1 " }, [" k-1 "]],
])("a %s question takes %j", (kind, given, canonical, labels) => {
  const [answer] = check(kind, given);
  expect(answer).toEqual({ questionId: "q1", ...canonical });
  expect(answerLabels(cardOf(drafts[kind]).questions[0], answer)).toEqual(labels);
});

test.each([
  ["single", { optionIds: ["q1.o9"] }, "from q1.o1, q1.o2"],
  ["single", { optionIds: ["q1.o1", "q1.o2"] }, "one answer"],
  ["single", { text: "Green" }, "optionIds"],
  ["single", { skipped: true }, "needs an answer"],
  ["multi", { optionIds: ["q1.o1", "q1.o2"], text: "XL" }, "more than 2"],
  ["text", { text: "  " }, "needs an answer"],
  ["text", { text: "nobody" }, "email"],
  ["text", { text: "a@example.com", skipped: true }, "both"],
  ["text", { optionIds: ["q1.o1"] }, "no options"],
  ["text", { questionId: "q2", text: "a" }, "unknown question"],
  ["number", { text: "1,5" }, "a number"],
  ["number", { text: "1e999" }, "a number"],
  ["number", { value: -1 }, ">= 0"],
  ["number", { value: 1.5 }, "integer"],
  ["boolean", { value: 1 }, "true or false"],
])("a %s question refuses %j", (kind, given, reason) => {
  expect(() => check(kind, given)).toThrow(
    expect.objectContaining({ code: "invalid_answer", message: expect.stringContaining(reason) }),
  );
});

test("answers come back in the card's order, and only an optional field may be left out", () => {
  const card = cardOf(drafts.boolean, { text: "Note?", required: false }, drafts.number);
  const [first, last] = [
    { questionId: "q1", value: true },
    { questionId: "q3", value: 1 },
  ];
  expect(checkAnswers(card, [last, first])).toEqual([first, { questionId: "q2", skipped: true }, last]);
  expect(() => checkAnswers(card, [first])).toThrow("q3 needs an answer");
  expect(() => checkAnswers(card, [first, last, { ...first }])).toThrow("q1 is answered more than once");
});

test("any answer is either refused without being quoted, or made canonical with its secret masked", () => {
  const answer = fc.record(
    {
      questionId: fc.constantFrom("q1", "q1", "q1", "hunter2"),
      optionIds: fc.subarray(["q1.o1", "q1.o2", "hunter2"]),
      text: fc.constantFrom("", "hunter2", "k-hunter2", "red", "7", "yes"),
      value: fc.oneof(fc.boolean(), fc.double()),
      skipped: fc.boolean(),
    },
    { requiredKeys: ["questionId"] },
  );
  let accepted = 0;
  fc.assert(
    fc.property(fc.constantFrom(...Object.values(drafts)), answer, (draft, given) => {
      const card = cardOf({ ...draft, secret: true });
      let answers = [];
      try {
        answers = checkAnswers(card, [given]);
      } catch (error) {
        expect(error.code).toBe("invalid_answer");
        expect(JSON.stringify(error)).not.toContain("hunter2");
        return;
      }
      accepted += 1;
      expect(checkAnswers(card, answers)).toEqual(answers);
      expect(maskSecrets(card, answers)).toEqual([
        { questionId: "q1", ...(answers[0].skipped ? { skipped: true } : { text: "[secret]" }) },
      ]);
    }),
    { seed: 5, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(30);
});
