import assert from "node:assert/strict";
import { assertHas, assertLacks } from "../checks.ts";
import { assertStillUnusual, unusualThread } from "../choices.ts";
import { liveText } from "../grammar.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const history: Scenario[] = [
  scenario("a thread goes on after a restart, and nothing is told twice", [], async (stage) => {
    const [used, unused] = [await stage.newThread(), await stage.newThread()];
    const answer = await stage.converse(used);
    await stage.restart();

    const play = stage.play({ text: "Welcome back.", usage: { inputTokens: 321, outputTokens: 12 } });
    const run = await stage.complete(await stage.drover.getThread(used.id), play);
    const { notices, usage } = await run.record;
    assertHas(play.last.text, answer);
    assert.equal(liveText(run.events), "Welcome back.");
    if (!stage.lacks("sessions")) assertLacks(notices, "native_history_lost");
    if (!stage.lacks("usage")) assert.deepEqual([usage.inputTokens, usage.outputTokens], [321, 12]);

    const first = await stage.complete(await stage.drover.getThread(unused.id), stage.play());
    assertLacks((await first.record).notices, "native_history_lost", "A thread without turns has no history to lose");
  }),

  scenario("the model, the mode and the tools survive a restart", [], async (stage) => {
    const thread = await unusualThread(stage);
    await stage.converse(thread);
    await stage.restart();
    await assertStillUnusual(stage, await stage.drover.getThread(thread.id));
  }),

  scenario(
    "a lost session is rebuilt from the transcript, or fails on request",
    ["scripting.forgetCommand"],
    async (stage) => {
      const agent = await stage.newAgent();
      const thread = await agent.createThread();
      const answer = await stage.converse(thread);
      await stage.restart();
      const forgetting = stage.play(stage.calls.exec(stage.scripting.forgetCommand ?? ""));
      // The agent may not survive the loss of the session that it is running.
      await (await stage.start(await (await stage.drover.getAgent(agent.id)).createThread(), forgetting)).record;
      await stage.restart();

      const orphan = await stage.drover.getThread(thread.id);
      const strict = await stage.start(orphan, stage.play(), { onHistoryLost: "fail" });
      await strict.fails("history_lost");
      if (stage.has("compaction")) await assert.rejects(orphan.compact(), { code: "history_lost" });
      const [file, planMode] = [stage.file(), stage.has("planMode")];
      if (planMode) await orphan.update({ planMode });
      const play = stage.play(stage.calls.exec(`touch ${file.path}`));
      assertHas((await (await stage.complete(orphan, play)).record).notices, "native_history_lost");
      assertHas(play.last.text, answer);
      assert.equal(file.exists, !planMode, "The new session is not in the thread's mode");
      assertLacks((await (await stage.complete(orphan, stage.play())).record).notices, "native_history_lost");
    },
  ),

  scenario(
    "a card that is open at a restart is cancelled once, or outlives it",
    ["approvals", "calls.exec"],
    async (stage) => {
      const [thread, file] = [await stage.newThread({ approvals: "ask" }), stage.file()];
      const { id } = await thread.prompt(stage.play(stage.calls.exec(`touch ${file.path}`)).prompt);
      const { decisionId } = await stage.eventOf(thread, "tool_approval_request");
      await stage.restart();

      const answering = stage.drover.decide(decisionId, { approve: true });
      await (stage.has("resume") ? answering : assert.rejects(answering, { code: "decision_settled" }));
      await stage.watch(await stage.drover.getTurn(id)).ends(stage.has("resume") ? "completed" : "interrupted");
      await stage.converse(await stage.drover.getThread(thread.id));
      assert.equal(file.exists, stage.has("resume"));
    },
  ),
];
