import assert from "node:assert/strict";
import { startScriptedModel } from "../../model/server.ts";
import type { DialectName } from "../../model/types.ts";
import { assertHas, assertLacks, word } from "../checks.ts";
import { liveText } from "../grammar.ts";
import { type Scenario, scenario } from "../scenario.ts";

const RETRY_AT_ONCE = { "retry-after": "0", "retry-after-ms": "1" };
const OPENAI_OVERFLOW = {
  error: {
    type: "invalid_request_error",
    code: "context_length_exceeded",
    message: "Your input exceeds the context window of this model. This model's maximum context length is 8192 tokens.",
  },
};
const OVERFLOW: Record<DialectName, unknown> = {
  responses: OPENAI_OVERFLOW,
  chat: OPENAI_OVERFLOW,
  messages: {
    type: "error",
    error: { type: "invalid_request_error", message: "prompt is too long: 250000 tokens > 200000 maximum" },
  },
  gemini: {
    error: {
      code: 400,
      status: "INVALID_ARGUMENT",
      message: "The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).",
    },
  },
};

export const failures: Scenario[] = [
  scenario("a wrong key is auth_required, and is not repeated", [], async (stage) => {
    const apiKey = word("wrong-key-");
    const run = await stage.start(await stage.newThread({ apiKey }), stage.play());
    assertLacks([await run.fails("auth_required"), run.events], apiKey);
  }),

  scenario("a refusal of the credential is no answer, and costs the thread nothing", [], async (stage) => {
    const thread = await stage.newThread();
    const answer = await stage.converse(thread);
    const refused = await stage.start(thread, stage.play({ error: { status: 403 } }));
    assert.equal((await refused.fails("auth_required")).text, "");
    const play = stage.play();
    const { notices } = await (await stage.complete(thread, play)).record;
    assertHas(play.last.text, answer);
    assertLacks(notices, "native_history_lost");
  }),

  scenario("a lasting 429 is rate_limited", [], async (stage) => {
    const error = { status: 429, headers: { ...RETRY_AT_ONCE, "x-should-retry": "false" } };
    const run = await stage.start(await stage.newThread(), stage.play({ error }));
    assert.equal((await run.fails("rate_limited")).text, "");
  }),

  scenario("a prompt that the model can't hold is context_overflow", [], async (stage) => {
    stage.always(({ dialect }) => ({ error: { status: 400, body: OVERFLOW[dialect] } }));
    const run = await stage.start(await stage.newThread(), stage.play());
    assert.equal((await run.fails("context_overflow")).text, "");
  }),

  scenario("a dead endpoint is endpoint_unreachable", [], async (stage) => {
    const dead = await startScriptedModel({ script: () => ({}) });
    await dead.close();
    const run = await stage.start(await stage.newThread(stage.scripting.agent(dead.url)), stage.play());
    await run.fails("endpoint_unreachable");
  }),

  scenario("a passing fault is retried", ["retries"], async (stage) => {
    const play = stage.play(() =>
      play.requests.length === 1 ? { error: { status: 503, headers: RETRY_AT_ONCE } } : { text: "Recovered." },
    );
    const run = await stage.complete(await stage.thread(), play);
    assert.equal(liveText(run.events), "Recovered.");
  }),

  scenario("the text of a broken stream is retracted, not doubled", ["retries", "retraction"], async (stage) => {
    const play = stage.play(() =>
      play.requests.length === 1 ? { text: "The answer is ", cut: true } : { text: "The answer is 42." },
    );
    const run = await stage.complete(await stage.thread(), play);
    assert.equal(liveText(run.events), "The answer is 42.");
  }),

  scenario(
    "a CLI that is killed fails the turn at once, and the thread goes on",
    ["cli", "calls.exec"],
    async (stage) => {
      const thread = await stage.newThread();
      const answer = await stage.converse(thread);
      await (await stage.start(thread, stage.play(stage.calls.exec("kill -9 $PPID; sleep 25")))).fails(
        "process_exited",
      );
      assertHas(await stage.recall(thread), answer);
    },
  ),
];
