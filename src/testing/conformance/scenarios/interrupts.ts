import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { assertFields, assertHas, assertLacks, eventually } from "../checks.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";

const SILENCE_MS = 500;

export const interrupts: Scenario[] = [
  scenario("an interrupt keeps the partial text, hangs up on the model and spares other threads", [], async (stage) => {
    const [thread, model, neighbour] = [await stage.thread(), gate("So far, so good. "), gate()];
    const other = await stage.start(await stage.newThread(), stage.play(neighbour.step));
    const run = await stage.start(thread, stage.play(model.step));
    await Promise.all([run.first("text_delta"), neighbour.reached]);
    await run.turn.interrupt();
    const { text, stopReason } = await run.ends("interrupted");
    assert.deepEqual([text.trim(), stopReason], ["So far, so good.", "interrupted"]);
    const { signal } = await model.reached;
    await eventually("the model call to be dropped", () => signal.aborted);
    neighbour.open();
    await other.ends("completed");
    await stage.converse(thread);
  }),

  scenario("an interrupt works at any moment after the start", [], async (stage) => {
    const thread = await stage.newThread();
    // The first meets a session that is still opening, and the later ones a warm one.
    for (const ms of [0, 0, 2, 8, 25]) {
      const run = await stage.start(thread, stage.play(gate().step));
      await delay(ms);
      await run.turn.interrupt();
      await run.ends("interrupted");
      await stage.converse(thread);
    }
  }),

  scenario("an interrupt ends the turn's commands", ["calls.exec"], async (stage) => {
    const [thread, pulse] = [await stage.thread(), stage.file()];
    const run = await stage.start(thread, stage.play(stage.calls.exec(pulse.pulseCommand)));
    await pulse.appears();
    await run.turn.interrupt();
    await run.ends("interrupted");
    assertFields(run.onlyCall(), { status: "cancelled" });
    await pulse.stopsPulsing();
    await stage.converse(thread);
  }),

  scenario(
    "the watchdog ends a silent turn, and spares one that waits for a person",
    ["approvals", "calls.exec"],
    async (stage) => {
      const agent = await stage.newAgent({ approvals: "ask" });
      const thread = await agent.createThread();
      const answer = await stage.converse(thread);
      await agent.update({ timeouts: { toolSilenceMs: SILENCE_MS } });
      const waiting = await stage.start(thread, stage.play(stage.calls.exec(`touch ${stage.file().path}`)));
      await waiting.first("tool_approval_request");
      await delay(1.5 * SILENCE_MS);
      await waiting.turn.interrupt();
      await waiting.ends("interrupted");

      await agent.update({ timeouts: { silenceMs: SILENCE_MS } });
      await (await stage.start(thread, stage.play(gate().step))).fails("runtime_stalled");
      await agent.update({ timeouts: null });
      const play = stage.play();
      assertLacks((await (await stage.complete(thread, play)).record).notices, "native_history_lost");
      assertHas(play.last.text, answer);
    },
  ),
];
