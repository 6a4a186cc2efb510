import assert from "node:assert/strict";
import { assertFields, assertHas, word } from "../checks.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const processes: Scenario[] = [
  scenario("a card does not outlive its CLI", ["cli", "approvals", "calls.exec"], async (stage) => {
    const [agent, pid, file] = [await stage.newAgent(), stage.file(), stage.file()];
    const thread = await agent.createThread();
    await stage.complete(thread, stage.play(stage.calls.exec(`echo $PPID > ${pid.path}`)));
    await agent.update({ approvals: "ask" });
    const run = await stage.start(thread, stage.play(stage.calls.exec(`touch ${file.path}`)));
    const { decisionId } = await run.first("tool_approval_request");
    assert.deepEqual((await run.turn.read()).waitingOn, [decisionId]);

    await stage.complete(await stage.thread(), stage.play(stage.calls.exec(`kill -9 ${(await pid.read()).trim()}`)));
    await run.fails("process_exited");
    assert.deepEqual(
      run.all("tool_approval_request").map(({ status }) => status),
      ["pending", "cancelled"],
    );
    await assert.rejects(stage.drover.decide(decisionId, { approve: true }), { code: "decision_settled" });
    await stage.converse(thread);
    assert.ok(!file.exists, "The command ran without approval");
  }),

  scenario("an interrupt spares what an earlier turn left running", ["calls.background"], async (stage) => {
    const [thread, server, job] = [await stage.newThread(), stage.file(), stage.file()];
    const earlier = await stage.complete(thread, stage.play(stage.calls.background(server.pulseCommand)));
    const run = await stage.start(thread, stage.play(stage.calls.exec(job.pulseCommand)));
    await Promise.all([server.appears(), job.appears()]);
    await run.turn.interrupt();
    await job.stopsPulsing();
    await server.pulses();
    assertFields(earlier.onlyCall(), { status: "backgrounded" });

    await thread.delete();
    await server.stopsPulsing();
  }),

  scenario("deleting a thread ends its turn and its commands, and no other's", ["calls.exec"], async (stage) => {
    const [doomed, neighbour] = [await stage.newThread(), await stage.thread()];
    const [pulse, started, release] = [stage.file(), stage.file(), stage.file()];
    await doomed.prompt(stage.play(stage.calls.exec(pulse.pulseCommand)).prompt);
    const waiting = stage.calls.exec(`touch ${started.path}; ${release.awaitCommand}; echo released`);
    const other = await stage.start(neighbour, stage.play(waiting));
    await Promise.all([pulse.appears(), started.appears()]);
    await doomed.delete();
    await pulse.stopsPulsing();
    await release.write();
    await other.ends("completed");
    assertHas(other.onlyCall().result, "released");
  }),

  scenario("a consumer that stops reading holds up no turn", [], async (stage) => {
    // Some agents stop a model that repeats itself.
    const sentence = (): string => `${Array.from({ length: 36 }, () => word()).join(" ")}. `;
    const [thread, text] = [await stage.newThread(), Array.from({ length: 200 }, sentence)];
    const turn = await thread.prompt(stage.play({ text }).prompt);
    for await (const _first of turn) {
      assertFields(await turn.result(), { status: "completed" });
      await stage.converse(await stage.thread());
      break;
    }
    assert.equal((await stage.watch(turn).record).text.trim(), text.join("").trim());
  }),
];
