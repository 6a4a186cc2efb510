import assert from "node:assert/strict";
import type { ModelScript } from "../../model/types.ts";
import { assertFields, assertHas, word } from "../checks.ts";
import { gate } from "../play.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

/** Structured goals, or a `goal` command alone. */
const NEEDS: Need[] = ["commands", "scripting.reachGoal"];

export const goals: Scenario[] = [
  scenario("a goal runs as one turn until it is reached", NEEDS, async (stage) => {
    const [thread, objective] = [await stage.newThread(), word("objective")];
    stage.always(reachGoal(stage));
    await stage.watch((await thread.command("goal", objective)).turn).ends("completed");
    if (stage.has("goals")) assertFields(await thread.goal(), { objective, status: "complete" });
    stage.always(undefined);
    await stage.converse(thread);
    assert.equal((await thread.listTurns()).items.length, 2);
  }),

  scenario("an interrupted goal is paused, never runs on unseen, and can be resumed", NEEDS, async (stage) => {
    const [thread, objective, model] = [await stage.newThread(), word("objective"), gate()];
    stage.always(model.step);
    const run = stage.watch((await thread.command("goal", objective)).turn);
    await model.reached;
    await run.turn.interrupt();
    await run.ends("interrupted");
    let calls = 0;
    stage.always(() => ({ text: `Call ${++calls}.` }));
    await stage.complete(thread, stage.play());
    assert.equal(calls, 1, "An ordinary turn took up the goal");
    if (stage.has("goals")) assertFields(await thread.goal(), { objective, status: "paused" });
    assert.equal((await thread.listTurns()).items.length, 2);

    const heard: string[] = [];
    stage.always((request) => {
      heard.push(request.prompt);
      return reachGoal(stage)(request);
    });
    await stage.watch((await thread.command("goal", "resume")).turn).ends("completed");
    if (stage.has("goals")) assertFields(await thread.goal(), { objective, status: "complete" });
    else assertHas(heard[0], objective);
  }),

  scenario('"goal clear" clears the goal, and sets none of that name', NEEDS, async (stage) => {
    const [thread, model] = [await stage.newThread(), gate()];
    stage.always(model.step);
    const { turn } = await thread.command("goal", word("objective"));
    await model.reached;
    await turn?.interrupt();
    let calls = 0;
    stage.always(() => ({ text: `Call ${++calls}.` }));
    await stage.watch((await thread.command("goal", "clear")).turn).ends("completed");
    if (stage.has("goals")) assert.equal(await thread.goal(), undefined);
    await stage.watch((await thread.command("goal", "resume")).turn).record;
    assert.equal(calls, 0, "The model was put to work");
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

  scenario("a goal is refused in plan mode", [...NEEDS, "planMode"], async (stage) => {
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
