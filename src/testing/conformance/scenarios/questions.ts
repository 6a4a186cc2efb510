import assert from "node:assert/strict";
import { assertFields, assertHas, count, word } from "../checks.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const questions: Scenario[] = [
  scenario("a question waits for a person, and refuses a wrong answer", ["calls.ask"], async (stage) => {
    const [red, blue] = [word("red"), word("blue")];
    const play = stage.play(stage.calls.ask("Which colour?", [red, blue]));
    const run = await stage.start(await stage.thread(), play);
    const { decisionId, questions } = await run.first("user_input_request");
    assertFields(questions[0], { id: "q1", kind: "single_select" });
    assertHas(questions[0]?.text, "Which colour?");
    assert.deepEqual(
      questions[0]?.options?.map(({ label }) => label),
      [red, blue],
    );

    const choose = (optionId: string): Promise<unknown> =>
      stage.drover.decide(decisionId, { answers: [{ questionId: "q1", optionIds: [optionId] }] });
    await assert.rejects(choose("q1.o9"), { code: "invalid_answer" });
    await choose("q1.o2");
    await run.ends("completed");
    assert.equal(run.all("user_input_request").at(-1)?.status, "submitted");
    assert.ok(
      count(play.last.toolResults, blue) > count(play.last.toolResults, red),
      "The model was not told the choice",
    );
  }),

  scenario("a question takes an answer in the person's own words", ["calls.ask"], async (stage) => {
    const [play, text] = [stage.play(stage.calls.ask("Which colour?", ["Red", "Blue"])), word("mauve")];
    const run = await stage.start(await stage.thread(), play);
    await stage.drover.decide((await run.first("user_input_request")).decisionId, {
      answers: [{ questionId: "q1", text }],
    });
    await run.ends("completed");
    assertHas(play.last.toolResults, text);
  }),

  scenario("the agent goes on when its question is declined, or nobody can be asked", ["calls.ask"], async (stage) => {
    const [thread, ask] = [await stage.thread(), stage.calls.ask("Which colour?", ["Red", "Blue"])];
    const declined = await stage.start(thread, stage.play(ask, "I will choose."));
    await stage.drover.decide((await declined.first("user_input_request")).decisionId, { approve: false });
    assert.equal((await declined.ends("completed")).text, "I will choose.");
    const alone = await stage.complete(thread, stage.play(ask, "I will choose."), { canAsk: false });
    assert.equal((await alone.record).text, "I will choose.");
  }),

  scenario("an interrupt cancels an open question", ["calls.ask"], async (stage) => {
    const thread = await stage.thread();
    const run = await stage.start(thread, stage.play(stage.calls.ask("Which colour?", ["Red", "Blue"])));
    await run.first("user_input_request");
    await run.turn.interrupt();
    await run.ends("interrupted");
    assert.equal(run.all("user_input_request").at(-1)?.status, "cancelled");
    await stage.converse(thread);
  }),
];
