import assert from "node:assert/strict";
import { assertFields, assertHas } from "../checks.ts";
import { observeChoice } from "../choices.ts";
import { type Scenario, scenario } from "../scenario.ts";
import { assertChangesNothing } from "./approvals.ts";

export const modes: Scenario[] = [
  scenario("the menu holds the default mode, and an unknown mode is refused", ["modes"], async (stage) => {
    const thread = await stage.thread();
    const { permissionModes, permissionMode } = await thread.controls();
    assert.ok(
      permissionModes.some(({ id }) => id === permissionMode),
      `"${permissionMode}" is not on the menu`,
    );
    await assert.rejects(thread.update({ permissionMode: "no-such-mode" }), { code: "mode_unavailable" });
  }),

  scenario(
    "a thread's mode beats its agent's, from the next turn, and leaks to no other",
    ["modes", "scripting.unaskedMode", "calls.exec"],
    async (stage) => {
      const { permissionMode: asking } = await (await stage.thread()).controls();
      const agent = await stage.newAgent({ approvals: "deny", permissionMode: stage.scripting.unaskedMode });
      const [thread, other] = [await agent.createThread(), await agent.createThread({ permissionMode: asking })];
      const runsUnasked = async (where: typeof thread): Promise<boolean> => {
        const file = stage.file();
        await stage.complete(where, stage.play(stage.calls.exec(`echo made > ${file.path}`)));
        return file.exists;
      };
      assert.deepEqual([await runsUnasked(thread), await runsUnasked(other)], [true, false]);
      await thread.update({ permissionMode: asking });
      await other.update({ permissionMode: null });
      assert.deepEqual([await runsUnasked(other), await runsUnasked(thread)], [true, false]);
    },
  ),

  scenario("plan mode changes no file in any mode, and can be left", ["planMode", "calls.exec"], async (stage) => {
    const thread = await stage.newThread({}, { planMode: true, permissionMode: stage.scripting.unaskedMode });
    assertFields((await thread.controls()).capabilities, { planMode: true });
    await assertChangesNothing(stage, thread);
    await thread.update({ planMode: false });
    const file = stage.file();
    await stage.complete(thread, stage.play(stage.calls.exec(`echo made > ${file.path}`)));
    assert.ok(file.exists, "The thread is still in plan mode");
  }),

  scenario("the catalog names the models, their efforts and the defaults", ["models"], async (stage) => {
    const { models, model: usual, effort: usualEffort } = await (await stage.agent()).models();
    const { resolvedId = usual } = models.find(({ id }) => id === usual) ?? {};
    const observed = await observeChoice(stage, await stage.thread());
    if (observed.effort && usualEffort) assert.equal(observed.effort, usualEffort);
    if (resolvedId) assertHas(resolvedId, observed.model ?? "", `The default is ${observed.model}, not ${resolvedId}`);
    const ids = models.map(({ id }) => id);
    assert.ok(ids.length > 0 && new Set(ids).size === ids.length, `Expected distinct models, not: ${ids}`);
    assert.ok(models.filter((model) => model.default).length <= 1, "Several models are the default");
    for (const { id, efforts, defaultEffort } of models) {
      assert.ok(
        !defaultEffort || efforts.some((effort) => effort.id === defaultEffort),
        `${id} lacks its default effort`,
      );
    }
    for (const id of stage.scripting.models ?? []) {
      const offered = models.find((model) => model.id === id)?.efforts.map((effort) => effort.id);
      assert.ok(offered, `The catalog lacks ${id}`);
      // An endpoint's list of models need not say which efforts they take.
      for (const effort of offered.length > 0 ? (stage.scripting.efforts ?? []) : []) {
        assert.ok(offered.includes(effort), `The catalog lacks the effort ${effort} of ${id}`);
      }
    }
  }),
];
