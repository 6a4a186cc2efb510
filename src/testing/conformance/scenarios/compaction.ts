import assert from "node:assert/strict";
import { assertFields, assertHas, assertLacks, word } from "../checks.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";
import { SUMMARY } from "../service.ts";

export const compaction: Scenario[] = [
  scenario("compaction is a silent turn that puts a summary in the history's place", ["compaction"], async (stage) => {
    assert.ok(stage.scripting.summarize, "The driver compacts, so its scripting needs `summarize`");
    const [thread, old] = [await stage.newThread(), word("old")];
    await stage.complete(thread, stage.play(`${old} ${"and so on ".repeat(2000)}`));
    for (let turn = 0; turn < 3; turn += 1) await stage.converse(thread);

    const compacted = await thread.compact();
    assertFields(compacted, { kind: "compaction", status: "completed", text: "" });
    await stage.watch(await stage.drover.getTurn(compacted.id)).ends("completed");
    const known = await stage.recall(thread);
    assertHas(known, SUMMARY);
    assertLacks(known, old, "The model still gets the history that was compacted");
  }),

  scenario("compaction holds the thread, and can be cancelled without loss", ["compaction"], async (stage) => {
    const [thread, model] = [await stage.newThread(), gate()];
    const answer = await stage.converse(thread);
    for (let turn = 0; turn < 3; turn += 1) await stage.converse(thread);
    stage.always(model.step);
    const { commands } = await thread.controls();
    // As a command of the kind `operation`, where the runtime lists one.
    const operation = commands.find(({ kind }) => kind === "operation");
    const compacting: Promise<unknown> = operation ? thread.command(operation.name) : thread.compact();
    await Promise.race([model.reached, compacting.then(() => assert.fail("The compaction called no model"))]);
    await assert.rejects(thread.prompt("Me too."), { code: "thread_busy" });
    const { activeTurnId = "" } = await stage.drover.getThread(thread.id);
    assertFields(await (await stage.drover.getTurn(activeTurnId)).interrupt(), {
      kind: "compaction",
      status: "interrupted",
    });
    await compacting;
    stage.always(undefined);
    assertHas(await stage.recall(thread), answer);
  }),
];
