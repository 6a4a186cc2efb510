import assert from "node:assert/strict";
import type { ModelScript } from "../../model/types.ts";
import { assertFields, word } from "../checks.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

export const goals: Scenario[] = [
  scenario("a goal runs as one turn until it is reached", ["commands", "scripting.reachGoal"], async (stage) => {
    const [thread, objective] = [await stage.newThread(), word("objective")];
    stage.always(reachGoal(stage));
    await stage.watch((await thread.command("goal", objective)).turn).ends("completed");
    if (stage.has("goals")) assertFields(await thread.goal(), { objective, status: "complete" });
    stage.always(undefined);
    await stage.converse(thread);
    assert.equal((await thread.listTurns()).items.length, 2);
  }),

  scenario("an interrupted goal is paused, never runs on unseen, and can be resumed", ["goals"], async (stage) => {
    const [thread, objective, model] = [await stage.newThread(), word("objective"), gate()];
    stage.always(model.step);
    const run = stage.watch((await thread.command("goal", objective)).turn);
    await model.reached;
    await run.turn.interrupt();
    await run.ends("interrupted");
    stage.always(undefined);
    await stage.converse(thread);
    assertFields(await thread.goal(), { objective, status: "paused" });
    assert.equal((await thread.listTurns()).items.length, 2);

    stage.always(reachGoal(stage));
    await stage.watch((await thread.command("goal", "resume")).turn).ends("completed");
    assertFields(await thread.goal(), { objective, status: "complete" });
  }),

  scenario("a running goal can be paused, and then cleared", ["goals"], async (stage) => {
    const [thread, model] = [await stage.newThread(), gate()];
    stage.always(model.step);
    const run = stage.watch((await thread.command("goal", word("objective"))).turn);
    await Promise.all([model.reached, run.first("goal_update")]);
    assertFields(await thread.controlGoal("pause"), { status: "paused" });
    model.open();
    assert.notEqual((await run.record).status, "failed");
    await thread.controlGoal("clear");
    assert.equal(await thread.goal(), undefined);
    stage.always(undefined);
    await stage.converse(thread);
  }),

  scenario("a goal is refused in plan mode", ["goals", "planMode"], async (stage) => {
    const thread = await stage.newThread({}, { planMode: true });
    const refusal = await thread.command("goal", "Do it all.").then(
      async ({ turn }) => (await stage.watch(turn).record).error,
      (error: unknown) => error,
    );
    assertFields(refusal, { code: "goal_requires_default_mode" });
  }),
];

function reachGoal({ scripting }: Stage): ModelScript {
  assert.ok(scripting.reachGoal, "The driver has goals, so its scripting needs `reachGoal`");
  return scripting.reachGoal;
}
