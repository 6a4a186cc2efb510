import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { serveTools } from "../../../tools/serve.ts";
import { assertFields, assertHas, assertLacks, eventually, word } from "../checks.ts";
import { hostTools as suiteTools, type ToolUse } from "../host-tools.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";

const NEEDS: Need[] = ["calls.hostTool"];

export const hostTools: Scenario[] = [
  scenario("a tool runs once, unasked, with the turn's identity", NEEDS, async (stage) => {
    const [thread, text] = [await stage.thread({ approvals: "ask" }), word()];
    const surface = {
      actor: "ada",
      platform: "chat",
      replyTarget: "room-1",
      sessionMode: "schedule",
      contextUri: "chat://room-1",
      contextBudgetTokens: 900,
      metadata: { ticket: 7 },
    };
    const play = stage.play(stage.hostTool("shout", text));
    const run = await stage.complete(thread, play, surface);
    assertFields(run.onlyCall(), { toolName: "shout", input: { text }, status: "completed" });
    assertHas(play.last.toolResults, text.toUpperCase());
    const [use, ...repeats] = stage.toolUses(text);
    assertFields(use?.context.identity, {
      ...surface,
      agentId: thread.agentId,
      threadId: thread.id,
      turnId: run.turn.id,
      actors: ["ada"],
    });
    assert.deepEqual([repeats, run.all("tool_approval_request")], [[], []]);
  }),

  scenario("a tool with outside effects is asked about once, and obeys the answer", NEEDS, async (stage) => {
    const thread = await stage.thread({ approvals: "ask" });
    for (const approve of [true, false]) {
      const text = word();
      const run = await stage.start(thread, stage.play(stage.hostTool("publish", text)));
      const card = await run.first("tool_approval_request");
      assertFields(card, { toolName: "publish", input: { text } });
      assert.equal(stage.toolUses(text).length, 0, "The tool ran unasked");
      await stage.drover.decide(card.decisionId, { approve });
      await run.ends("completed");
      assert.equal(run.onlyCall().status, approve ? "completed" : "rejected");
      assert.equal(stage.toolUses(text).length, approve ? 1 : 0);
    }
  }),

  scenario("a tool's error goes to the model, and the turn goes on", NEEDS, async (stage) => {
    const text = word();
    const play = stage.play(stage.hostTool("explode", text));
    const run = await stage.complete(await stage.thread(), play);
    assert.equal(run.onlyCall().status, "failed");
    assertHas(play.last.toolResults, text.toUpperCase());
  }),

  scenario("an interrupt cancels a running tool", NEEDS, async (stage) => {
    const [thread, text] = [await stage.thread(), word()];
    const run = await stage.start(thread, stage.play(stage.hostTool("linger", text)));
    const { context } = await eventually("the tool to run", () => stage.toolUses(text)[0]);
    await run.turn.interrupt();
    await run.ends("interrupted");
    assert.deepEqual([context.signal.aborted, run.onlyCall().status], [true, "cancelled"]);
    await stage.converse(thread);
  }),

  scenario("a secret answer reaches the model, and is in no event, record or stored file", NEEDS, async (stage) => {
    const [secret, play] = [word("secret"), stage.play(stage.hostTool("unlock", "The password?"))];
    const run = await stage.start(await stage.thread(), play);
    const { decisionId } = await run.first("user_input_request");
    await stage.drover.decide(decisionId, { answers: [{ questionId: "q1", text: secret }] });
    const record = await run.ends("completed");
    assertHas(play.last.toolResults, secret);
    assertLacks(await stage.storedText(), secret);
    assertLacks([record, run.events, await stage.drover.listDecisions({ turnId: run.turn.id })], secret);
  }),

  scenario("threads that ask at once each get their own answer and identity", NEEDS, async (stage) => {
    const asking = await Promise.all(
      Array.from({ length: stage.crowd }, async () => {
        const [thread, question, answer] = [await stage.newThread(), word("question"), word("answer")];
        const play = stage.play(stage.hostTool("consult", question));
        const run = await stage.start(thread, play);
        return { thread, question, answer, play, run, card: await run.first("user_input_request") };
      }),
    );
    for (const { card, answer } of asking.toReversed()) {
      await stage.drover.decide(card.decisionId, { answers: [{ questionId: "q1", text: answer }] });
    }
    for (const { thread, question, answer, play, run, card } of asking) {
      await run.ends("completed");
      assert.equal(card.questions[0]?.text, question);
      assertHas(play.last.toolResults, answer);
      assertFields(stage.toolUses(question)[0]?.context.identity, { threadId: thread.id, turnId: run.turn.id });
    }
  }),

  scenario("a remote server's tool gets the turn's identity, and a dead server only a notice", NEEDS, async (stage) => {
    const [text, token, uses] = [word(), word("token"), [] as ToolUse[]];
    const server = createServer(serveTools(suiteTools(uses), { token })).unref();
    await once(server.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
    const mcpServers = [{ name: "far", url, headers: { authorization: `Bearer ${token}` } }];
    try {
      const play = stage.play(stage.hostTool("far_shout", text));
      const run = await stage.complete(await stage.newThread({ mcpServers }), play, { actor: "ada" });
      assertFields(run.onlyCall(), { toolName: "far.shout", status: "completed" });
      assertFields(uses[0]?.context.identity, { turnId: run.turn.id, actor: "ada" });
      assertHas(play.last.toolResults, text.toUpperCase());
    } finally {
      server.close().closeAllConnections();
    }
    // Another URL, because the tools of this one are still remembered.
    const thread = await stage.newThread({ mcpServers: [{ name: "gone", url: `${url}/gone` }] });
    assertHas((await (await stage.complete(thread, stage.play())).record).notices, "tools_unavailable");
  }),
];
