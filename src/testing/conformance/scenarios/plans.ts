import assert from "node:assert/strict";
import { assertFields, assertHas, word } from "../checks.ts";
import type { Reply } from "../play.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

const NEEDS: Need[] = ["planMode", "scripting.proposePlan", "calls.exec"];

export const plans: Scenario[] = [
  scenario("a plan is revised on feedback, and only its approval ends plan mode", NEEDS, async (stage) => {
    const [thread, file] = [await stage.newThread({}, { planMode: true }), stage.file()];
    const [draft, revision, feedback] = [word("draft"), word("revision"), word("feedback")];
    const work = { toolCalls: [stage.calls.exec(`echo made > ${file.path}`)] };
    const replies = [...propose(stage, draft), ...propose(stage, revision), work];
    const told = stage.inOrder(replies);
    const run = await stage.start(thread, stage.play());

    const first = await run.first("user_input_request");
    assertFields(first, { purpose: "plan" });
    assertHas(first.message, draft);
    await stage.drover.decide(first.decisionId, { answers: [{ questionId: "q1", text: feedback }] });
    const second = await run.first("user_input_request", ({ message }) => message?.includes(revision) ?? false);
    assertHas(told.at(-1)?.text, feedback, "The model was not told the feedback");
    assertFields(await thread.controls(), { planMode: true });

    await stage.drover.decide(second.decisionId, { approve: true });
    await run.ends("completed");
    assert.ok(file.exists, "The plan was not carried out in its turn");
    assertFields(await thread.controls(), { planMode: false });
  }),

  scenario("a plan that nobody can be asked about is not approved", NEEDS, async (stage) => {
    const [thread, file] = [await stage.newThread({}, { planMode: true }), stage.file()];
    stage.inOrder([...propose(stage, word("plan")), { toolCalls: [stage.calls.exec(`touch ${file.path}`)] }]);
    await stage.complete(thread, stage.play(), { canAsk: false });
    assert.ok(!file.exists, "The plan was carried out unapproved");
    assertFields(await thread.controls(), { planMode: true });
  }),
];

function propose({ scripting }: Stage, plan: string): readonly Reply[] {
  return scripting.proposePlan?.(plan) ?? [];
}
