import assert from "node:assert/strict";
import type { DroverError } from "../../../port/errors.ts";
import type { JsonObject } from "../../../port/json.ts";
import type { ModelReply } from "../../model/types.ts";
import { assertHas, assertLacks, word } from "../checks.ts";
import { gate } from "../play.ts";
import type { Run } from "../run.ts";
import { type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

const FREE = { inputTokens: 1, outputTokens: 1 };

export const guards: Scenario[] = [
  scenario("a token budget stops a turn that would go on", ["usage", "live_usage", "calls.exec"], async (stage) => {
    const thread = await stage.thread();
    const spend = { toolCalls: [stage.calls.exec("true")], usage: { inputTokens: 5000, outputTokens: 10 } };
    const run = await stage.start(thread, stage.play(spend, spend, gate().step), { budget: { maxTokens: 1000 } });
    await assertStopped(run);
    await stage.converse(thread);
  }),

  scenario(
    "a cost budget stops a turn that would go on",
    ["usage", "live_usage", "cost", "calls.exec"],
    async (stage) => {
      const thread = await stage.thread();
      const spend = { toolCalls: [stage.calls.exec("true")], usage: { inputTokens: 5000, outputTokens: 5000 } };
      const budget = { maxCostUsd: 0.001 };
      await assertStopped(await stage.start(thread, stage.play(spend, spend, gate().step), { budget }));
      await stage.complete(
        thread,
        stage.play({ toolCalls: spend.toolCalls, usage: FREE }, { text: "Done.", usage: FREE }),
        { budget },
      );
    },
  ),

  scenario("a cost budget is never ignored", ["usage"], async (stage) => {
    const thread = await stage.thread();
    const play = stage.play({ text: "Done.", usage: { inputTokens: 5000, outputTokens: 5000 } });
    const code = await stage.start(thread, play, { budget: { maxCostUsd: 1e-6 } }).then(
      async (run) => (await run.record).error?.code,
      (error: DroverError) => error.code,
    );
    assert.equal(code, stage.lacks("cost") ? "unsupported" : "budget_exceeded");
    await stage.converse(thread);
  }),

  scenario("a time budget stops a turn", [], async (stage) => {
    const thread = await stage.thread();
    await assertStopped(await stage.start(thread, stage.play(gate().step), { budget: { maxSeconds: 0.2 } }));
    await stage.converse(thread);
  }),

  scenario("an answer to outputSchema comes as output, for that turn alone", [], async (stage) => {
    const [thread, field] = [await stage.newThread(), word("total")];
    const play = stage.play(answerWith(stage, { [field]: 42 }));
    const run = await stage.complete(thread, play, { outputSchema: schemaOf(field) });
    assert.deepEqual((await run.record).output, { [field]: 42 });
    assertHas(play.requests[0]?.body, field, "The model was not shown the schema");
    await stage.converse(thread);
  }),

  scenario("an answer that does not fit outputSchema is output_invalid", [], async (stage) => {
    const play = stage.play(answerWith(stage, { total: "many" }));
    const run = await stage.start(await stage.newThread(), play, { outputSchema: schemaOf("total") });
    assert.equal((await run.fails("output_invalid")).output, undefined);
  }),

  scenario("an input guard keeps a prompt from the model", [], async (stage) => {
    const thread = await stage.newThread({ guards: ["polite"] });
    const insult = word("rude");
    await assert.rejects(thread.prompt(insult), { code: "input_rejected" });
    assertLacks(await stage.recall(thread), insult);
  }),
];

async function assertStopped(run: Run): Promise<void> {
  const { stopReason, error } = await run.record;
  assert.deepEqual([stopReason, error?.code], ["budget", "budget_exceeded"]);
}

function schemaOf(field: string): JsonObject {
  return {
    type: "object",
    properties: { [field]: { type: "number" } },
    required: [field],
    additionalProperties: false,
  };
}

function answerWith({ scripting }: Stage, value: JsonObject): ModelReply {
  return scripting.output?.(value) ?? { text: JSON.stringify(value) };
}
