import assert from "node:assert/strict";
import { assertFields, assertHas, assertLacks, word } from "../checks.ts";
import { liveText } from "../grammar.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const turns: Scenario[] = [
  scenario("text streams while the model is still writing", [], async (stage) => {
    const model = gate("Héllo 雪, this is how it begins.\n", 'And "so" it ends 🚀');
    const run = await stage.start(await stage.thread(), stage.play(model.step));
    await run.first("text_delta");
    model.open();
    const text = 'Héllo 雪, this is how it begins.\nAnd "so" it ends 🚀';
    assertFields(await run.ends("completed"), { text, stopReason: "end_turn" });
    assert.equal(liveText(run.events), text);
  }),

  scenario("reasoning is apart from the text", ["reasoning"], async (stage) => {
    const run = await stage.complete(await stage.thread(), stage.play({ reasoning: "Let me think.", text: "Yes." }));
    const reasoning = run.all("reasoning_delta").map(({ delta }) => delta);
    assertHas(reasoning.join(""), "Let me think.");
    assert.equal(liveText(run.events), "Yes.");
  }),

  scenario("a burst of deltas arrives whole and in order", [], async (stage) => {
    const text = Array.from({ length: 1000 }, (_, index) => ` w${index}`).with(0, "Go");
    const run = await stage.complete(await stage.thread(), stage.play({ text }));
    assert.equal((await run.record).text, text.join(""));
  }),

  scenario("the turn's text is its last message", ["calls.exec"], async (stage) => {
    const play = stage.play({ text: "First I look.", toolCalls: [stage.calls.exec("true")] }, "All is well.");
    const run = await stage.complete(await stage.thread(), play);
    const { text, messages } = await run.record;
    assert.equal(text, "All is well.");
    assert.deepEqual(
      messages.map(({ role }) => role),
      ["user", "assistant", "tool", "assistant"],
    );
  }),

  scenario("a thread remembers its own turns, and a fresh session forgets them", [], async (stage) => {
    const thread = await stage.thread();
    const answer = await stage.converse(thread);
    assertHas(await stage.recall(thread), answer);
    assertLacks(await stage.recall(thread, { freshSession: true }), answer);
    assertLacks(await stage.recall(thread), answer);
  }),

  scenario("two threads run at once and share nothing", [], async (stage) => {
    const threads = [await stage.thread(), await stage.newThread()];
    const parts = threads.map((thread) => ({ thread, answer: word() }));
    const started = await Promise.all(
      parts.map(async ({ thread, answer }) => {
        const model = gate("The word is ", answer);
        const run = await stage.start(thread, stage.play(model.step));
        await model.reached;
        return { model, run, thread, answer };
      }),
    );
    for (const { model } of started) model.open();
    for (const { run, answer, thread } of started) {
      assert.equal((await run.ends("completed")).text, `The word is ${answer}`);
      const remembered = await stage.recall(thread);
      for (const other of parts) (other.thread === thread ? assertHas : assertLacks)(remembered, other.answer);
    }
  }),

  scenario("usage and cost are each turn's own", ["usage"], async (stage) => {
    const thread = await stage.thread();
    const usage = { inputTokens: 1200, outputTokens: 34, cachedInputTokens: 200 };
    const spend = async (): Promise<number | undefined> => {
      const { usage: spent } = await (await stage.complete(thread, stage.play({ text: "Yes.", usage }))).record;
      assertFields(spent, { ...usage, cachedInputTokens: stage.lacks("cached_usage") ? undefined : 200 });
      return spent.costUsd;
    };
    const [first, second] = [await spend(), await spend()];
    if (stage.lacks("cost")) return assert.ok(!first && !second, "A cost is reported, so the agent does not lack it");
    assert.ok(first && second, 'Expected a cost, or "cost" in `lacks`');
    assert.ok(Math.abs(first - second) < 1e-9, `The same work cost ${first}, then ${second}`);
  }),

  scenario("usage sums the turn's model calls", ["usage", "summed_usage", "calls.exec"], async (stage) => {
    const play = stage.play(
      { toolCalls: [stage.calls.exec("true")], usage: { inputTokens: 500, outputTokens: 20 } },
      { text: "Yes.", usage: { inputTokens: 700, outputTokens: 3 } },
    );
    const run = await stage.complete(await stage.thread(), play);
    assertFields((await run.record).usage, { inputTokens: 1200, outputTokens: 23 });
  }),

  scenario("an answer that runs into the output limit ends with max_tokens", ["stop_reasons"], async (stage) => {
    const run = await stage.complete(
      await stage.newThread(),
      stage.play({ text: "And then", stopReason: "max_tokens" }),
    );
    assert.equal((await run.record).stopReason, "max_tokens");
    assertHas(liveText(run.events), "And then");
  }),
];
