import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { assertFields, assertHas, assertLacks, word } from "../checks.ts";
import { HASTY_MS, MOUNT_NAME } from "../host-tools.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";

const NEEDS: Need[] = ["calls.hostTool"];

/** What the gateway makes of a call, as the model and the stream are told. */
export const toolPolicy: Scenario[] = [
  scenario("a call with bad input does not run, and the model is told why", NEEDS, async (stage) => {
    const play = stage.play(stage.calls.hostTool(MOUNT_NAME, "shout", { text: "" }));
    const run = await stage.complete(await stage.thread(), play);
    assert.deepEqual([run.onlyCall().status, stage.toolUses("")], ["failed", []]);
    assertHas(play.last.toolResults, "Say something.");
  }),

  scenario("a tool that overruns its time is stopped, and a flood is cut", NEEDS, async (stage) => {
    const text = word();
    const play = stage.play(stage.hostTool("dawdle", text), stage.hostTool("flood", text));
    const [slow, flood] = (await stage.complete(await stage.newThread(), play)).calls();
    assert.deepEqual([slow?.status, flood?.status], ["failed", "completed"]);
    assert.ok(stage.toolUses(text)[0]?.context.signal.aborted, "The tool was not told to stop");
    assertHas(play.last.toolResults[1], text);
    for (const seen of [flood?.result, play.last.toolResults]) assert.ok(JSON.stringify(seen).length < 100_000);
  }),

  scenario("a tool's policy allows or denies without a person, from the next turn", NEEDS, async (stage) => {
    const agent = await stage.newAgent({ approvals: "ask", tools: ["shout"] });
    const thread = await agent.createThread();
    const answer = await stage.converse(thread);
    for (const policy of ["allow", "deny"] as const) {
      await agent.update({ tools: ["shout", { name: "publish", policy }] });
      const text = word();
      const play = stage.play(stage.hostTool("publish", text));
      await stage.complete(thread, play);
      assert.equal(stage.toolUses(text).length, policy === "allow" ? 1 : 0);
      assertHas(play.last.text, answer);
    }
  }),

  scenario("a tool waits for a slow person, whose answers have their types", NEEDS, async (stage) => {
    const play = stage.play(stage.hostTool("survey", "Your order?"));
    const run = await stage.start(await stage.thread(), play);
    const { decisionId, questions } = await run.first("user_input_request");
    assert.deepEqual(
      questions.map(({ kind }) => kind),
      ["number", "boolean", "multi_select"],
    );
    const answer = (text: string): Promise<unknown> =>
      stage.drover.decide(decisionId, {
        answers: [
          { questionId: "q1", text },
          { questionId: "q2", value: false },
          { questionId: "q3", optionIds: ["q3.o1", "q3.o3"] },
        ],
      });
    await assert.rejects(answer("a few"), { code: "invalid_answer" });
    await delay(stage.personMs ?? 2 * HASTY_MS);
    await answer("12");
    await run.ends("completed");
    assertFields(run.onlyCall(), { status: "completed" });
    assertHas(play.last.toolResults, "12;false;red,blue");
  }),

  scenario(
    "a tool knows of everyone who has spoken in the turn",
    [...NEEDS, "steering", "calls.exec"],
    async (stage) => {
      const [started, release, text] = [stage.file(), stage.file(), word()];
      const work = stage.calls.exec(`touch ${started.path}; ${release.awaitCommand}`);
      stage.converseAs(({ text: told }) => {
        if (!told.includes(started.path)) return { toolCalls: [work] };
        if (told.includes(text.toUpperCase())) return { text: "Done." };
        return { toolCalls: [told.includes(text) ? stage.hostTool("shout", text) : stage.calls.exec("sleep 0.1")] };
      });
      const run = await stage.start(await stage.thread(), stage.play(), { actor: "ada" });
      await started.appears();
      await run.turn.steer(text, { actor: "bob" });
      await release.write();
      assertLacks((await run.ends("completed")).notices, "tools_unavailable");
      assertFields(stage.toolUses(text)[0]?.context.identity, { actor: "ada", actors: ["ada", "bob"] });
    },
  ),
];
