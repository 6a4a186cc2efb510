import fc from "fast-check";
import { expect, test } from "vitest";
import { Questionnaire } from "../../src/port/decisions.ts";
import { askPlanApproval, checkAnswers, elicit } from "../../src/questions/index.ts";

/** A person who gives these answers, in the order of the questions, or this outcome. */
function person(reply) {
  const [cards, events] = [[], []];
  const ask = async (card) => {
    cards.push(Questionnaire.parse(card));
    if (!Array.isArray(reply)) return reply;
    return {
      status: "submitted",
      answers: checkAnswers(
        card,
        reply.map((answer, index) => ({ questionId: `q${index + 1}`, ...answer })),
      ),
    };
  };
  return { cards, events, ask, emit: (event) => events.push(event) };
}
const form = (properties, required?) => ({
  message: "Tell me",
  requestedSchema: { type: "object", properties, required },
});

test("a form's fields become questions, and their answers typed content", async () => {
  const channel = person([
    { text: "Ada" },
    { text: "36" },
    { value: false },
    { optionIds: ["q4.o2"] },
    { optionIds: ["q5.o1"] },
    { optionIds: ["q6.o2", "q6.o1"] },
    {},
    {},
  ]);
  const request = form(
    {
      name: { type: "string", title: "Name", minLength: 2, maxLength: null },
      age: { type: "integer", description: "Your age", minimum: 18 },
      news: { type: "boolean", default: true },
      colour: { type: "string", enum: ["r", "g"], enumNames: ["Red", "Green"], pattern: "^.$" },
      plan: {
        type: "string",
        oneOf: [
          { const: "p1", title: "Same" },
          { const: "p2", title: "Same" },
        ],
      },
      tags: {
        type: "array",
        minItems: 1,
        items: {
          anyOf: [
            { const: "a", title: "A" },
            { const: "b", title: "B" },
          ],
        },
      },
      region: { type: "string", default: "eu" },
      note: { type: "string" },
    },
    ["name", "region"],
  );
  expect(await elicit(channel, request)).toEqual({
    action: "accept",
    content: { name: "Ada", age: 36, news: false, colour: "g", plan: "p1", tags: ["a", "b"], region: "eu" },
  });
  expect(channel.cards[0].questions.slice(0, 4)).toMatchObject([
    { text: "Name", kind: "text", required: true, constraints: { minLength: 2 } },
    { text: "Your age", kind: "number", required: false, constraints: { type: "integer", minimum: 18 } },
    { text: "news", kind: "boolean", constraints: { default: true } },
    { kind: "single_select", options: [{ label: "Red" }, { label: "Green" }] },
  ]);
});

test.each([
  { codex: { isOtherAnswer: true, questionId: "db" } },
  { _askUserQuestionCustomAnswer: { isCustomAnswer: true, questionId: "db" } },
])("the marker %j folds a field into its select", async (_meta) => {
  const request = form({ db_other: { type: "string", _meta }, db: { type: "string", enum: ["pg"] } });
  expect((await elicit(person([{ text: "sqlite" }]), request)).content).toEqual({ db_other: "sqlite" });
  expect((await elicit(person([{ optionIds: ["q1.o1"] }]), request)).content).toEqual({ db: "pg" });
});

test.each([{ format: "password" }, { _meta: { codex: { isSecret: true } } }])(
  "%j makes a secret, whose default is not shown",
  async (marker) => {
    const channel = person([{ text: "hunter2" }]);
    expect((await elicit(channel, form({ key: { type: "string", default: "old-key", ...marker } }))).content).toEqual({
      key: "hunter2",
    });
    expect(channel.cards[0].questions[0].secret).toBe(true);
    expect(JSON.stringify(channel.cards)).not.toContain("old-key");
  },
);

test.each([
  [{ mode: "url", message: "Sign in", url: "https://example.com/a" }, { action: "accept" }],
  [form({}), { action: "accept", content: {} }],
])("%j is a yes or a no", async (request, accepted) => {
  const channel = person([{ optionIds: ["q1.o1"] }]);
  expect(await elicit(channel, request)).toEqual(accepted);
  expect(channel.cards[0].url).toBe(request.url);
  expect(await elicit(person([{ optionIds: ["q1.o2"] }]), request)).toEqual({ action: "decline" });
});

test.each([
  ["declined", "decline"],
  ["expired", "cancel"],
  ["cancelled", "cancel"],
])("a card that is %s gives %s", async (status, action) => {
  expect(await elicit(person({ status }), form({ a: { type: "string" } }))).toEqual({ action });
});

test.each([
  [form({ address: { type: "object" } }), "address"],
  [form({ list: { type: "array", items: { type: "string" } } }), "list"],
  [form({ code: { type: "string", pattern: "(" } }), "code"],
  [{ mode: "url", message: "", url: "javascript:alert(1)" }, "http"],
  [{ mode: "url", message: "", url: "https://bank.example@other.example" }, "user name"],
  [{ mode: "video", message: "" }, "video"],
])("%j is declined with a notice", async (request, cause) => {
  const channel = person([]);
  expect(await elicit(channel, request)).toEqual({ action: "decline" });
  expect(channel.cards).toEqual([]);
  expect(channel.events).toEqual([
    { type: "runtime_notice", code: "elicitation_declined", message: expect.stringContaining(cause) },
  ]);
});

test("any schema gives either one valid card or one notice", async () => {
  const keyword = fc.constantFrom("enum", "oneOf", "items", "default", "minimum", "pattern", "title", "_meta");
  const property = fc
    .tuple(
      fc.constantFrom("string", "integer", "boolean", "array"),
      fc.dictionary(keyword, fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 }),
    )
    .map(([type, rest]) => ({ type, ...rest }));
  const schema = fc.oneof(
    fc.jsonValue(),
    fc.record({ properties: fc.dictionary(fc.string(), property, { maxKeys: 3 }) }),
  );
  await fc.assert(
    fc.asyncProperty(schema, async (requestedSchema) => {
      const channel = person({ status: "cancelled" });
      await elicit(channel, { message: "m", requestedSchema });
      expect(channel.cards.length + channel.events.length).toBe(1);
    }),
    { seed: 6, numRuns: 500 },
  );
});

test.each([
  [[{ optionIds: ["q1.o1"] }], { approved: true }],
  [[{ optionIds: ["q1.o2"] }], { approved: false }],
  [[{ text: "Add tests first" }], { approved: false, feedback: "Add tests first" }],
  [
    { status: "declined", reason: "Too big" },
    { approved: false, feedback: "Too big" },
  ],
  [{ status: "expired", reason: "Timed out" }, { approved: false }],
])("a plan that is answered %j gives %j", async (reply, verdict) => {
  const channel = person(reply);
  expect(await askPlanApproval(channel, { toolCallId: "c1", plan: "# Plan" })).toEqual(verdict);
  expect(channel.cards).toMatchObject([{ purpose: "plan", message: "# Plan", toolCallId: "c1" }]);
});
