import assert from "node:assert/strict";
import type { Thread } from "../../../index.ts";
import { assertFields, assertHas, count, word } from "../checks.ts";
import { gate } from "../play.ts";
import type { Run } from "../run.ts";
import { type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

export const steering: Scenario[] = [
  scenario(
    "steers join the turn in order, and stand in the transcript with their actors",
    ["steering", "calls.exec"],
    async (stage) => {
      const [started, release, first, second] = [stage.file(), stage.file(), word("first"), word("second")];
      const play = stage.play(stage.calls.exec(`touch ${started.path}; ${release.awaitCommand}`), async ({ text }) => {
        // Work on until both are in, as a model would that had more to do.
        return text.includes(second) ? { text: "Both heard." } : { toolCalls: [stage.calls.exec("sleep 0.3")] };
      });
      const run = await stage.start(await stage.thread(), play);
      await started.appears();
      await run.turn.steer(first, { actor: "ada" });
      await run.turn.steer(second, { actor: "bob" });
      await release.write();

      const { messages } = await run.ends("completed");
      const steers = messages.filter(({ steerId }) => steerId).map(({ actor, content }) => ({ actor, content }));
      assert.deepEqual(steers, [
        { actor: "ada", content: [{ type: "text", text: first }] },
        { actor: "bob", content: [{ type: "text", text: second }] },
      ]);
      assert.equal(messages.at(-1)?.role, "assistant");
      assert.deepEqual([count(play.last.text, first), count(play.last.text, second)], [1, 1]);
    },
  ),

  scenario(
    "equal steers count apart, also while a card is open, and none enters a later turn",
    ["steering", "approvals", "calls.exec"],
    async (stage) => {
      const [thread, text] = [await stage.thread({ approvals: "ask" }), word("again")];
      stage.inOrder([{ toolCalls: [stage.calls.exec(`touch ${stage.file().path}`)] }]);
      const run = await stage.start(thread, stage.play());
      const { decisionId } = await run.first("tool_approval_request");
      for (const actor of ["ada", "bob"]) await run.turn.steer(text, { actor });
      await stage.drover.decide(decisionId, { approve: true });
      await run.ends("completed");
      const [accepted, returned] = [run.all("steer_accepted").length, run.all("steer_returned").length];
      assert.ok(accepted > 0 && accepted + returned === 2, `${accepted} were accepted, and ${returned} returned`);

      stage.always(undefined);
      const model = gate();
      const next = await stage.start(thread, stage.play(model.step));
      assert.equal(count((await model.reached).text, text), accepted);
      await assert.rejects(run.turn.steer(text), { code: "turn_not_running" });
      model.open();
      await next.ends("completed");
    },
  ),

  scenario("a steer during the last answer is heard once, or handed back", ["steering"], async (stage) => {
    const thread = await stage.thread();
    for (const order of ["steer first", "together", "end first"]) {
      const [model, text] = [gate(), word("steer")];
      const run = await stage.start(thread, stage.play(model.step));
      await run.first("text_delta");
      if (order === "end first") model.open();
      const steered = offer(run, text);
      if (order === "steer first") await steered;
      model.open();
      await run.ends("completed");
      await assertOnceOrReturned(stage, { thread, run, text, taken: await steered });
    }
  }),

  scenario(
    "a steer that meets an interrupt is heard once, or handed back",
    ["steering", "calls.exec"],
    async (stage) => {
      const [thread, started, text] = [await stage.thread(), stage.file(), word("steer")];
      const run = await stage.start(thread, stage.play(stage.calls.exec(`touch ${started.path}; sleep 25`)));
      await started.appears();
      const taken = await offer(run, text);
      await run.turn.interrupt();
      await run.ends("interrupted");
      await assertOnceOrReturned(stage, { thread, run, text, taken });
    },
  ),

  scenario("a busy thread refuses a prompt, or queues it in order", [], async (stage) => {
    const [thread, model, dropped] = [await stage.thread(), gate(), stage.play()];
    const busy = await stage.start(thread, stage.play(model.step));
    await model.reached;
    await assert.rejects(thread.prompt("Me too."), { code: "thread_busy" });
    const [first, second] = [stage.play("The first in line."), stage.play("The second in line.")];
    const runs = [await stage.start(thread, first, { whenBusy: "queue" })];
    await (await thread.prompt(dropped.prompt, { whenBusy: "queue" })).interrupt();
    runs.push(await stage.start(thread, second, { whenBusy: "queue" }));
    assert.deepEqual(
      (await thread.listTurns({ status: "queued" })).items.map(({ id }) => id),
      runs.map(({ turn }) => turn.id),
    );
    model.open();
    for (const run of [busy, ...runs]) await run.ends("completed");
    assertHas(second.last.text, "The first in line.");
    assert.equal(dropped.requests.length, 0, "A cancelled turn ran");
  }),

  scenario('whenBusy: "steer" delivers exactly once, by steer or by queue', [], async (stage) => {
    const [thread, model, text] = [await stage.thread(), gate(), word("aside")];
    const busy = await stage.start(thread, stage.play(model.step));
    await busy.first("text_delta");
    await thread.prompt(text, { whenBusy: "steer", actor: "bob" });
    model.open();
    assertFields(await busy.record, { status: "completed" });
    assert.equal(count(await stage.recall(thread, { whenBusy: "queue" }), text), 1);
  }),
];

/** Whether the turn was still there to take the steer. */
async function offer({ turn }: Run, text: string): Promise<boolean> {
  try {
    await turn.steer(text);
    return true;
  } catch (error) {
    assertFields(error, { code: "turn_not_running" });
    return false;
  }
}

async function assertOnceOrReturned(
  stage: Stage,
  { thread, run, text, taken }: { thread: Thread; run: Run; text: string; taken: boolean },
): Promise<void> {
  const [accepted, returned] = [run.all("steer_accepted").length, run.all("steer_returned").length];
  assert.equal(accepted + returned, taken ? 1 : 0, "The steer's fate was not told exactly once");
  const heard = count(await stage.recall(thread), text);
  assert.equal(heard, accepted, `The steer was ${accepted ? "accepted" : "not accepted"}, and heard ${heard} times`);
}
