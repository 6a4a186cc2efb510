import { expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";
import { wiretap } from "../../support/wiretap.ts";

const begin = useStage("grok");

test("a failed call's words are taken back, also when they come after the retry was announced", async () => {
  const held = [];
  let isAnnounced = false;
  wiretap((line) => {
    isAnnounced ||= line.includes("retry_state");
    held.push(`${line}\n`);
    if (!isAnnounced && line.includes("agent_message_chunk")) return [];
    const [newest] = held.splice(-1);
    return isAnnounced ? [newest, ...held.splice(0)] : [newest];
  });
  const stage = await begin();
  const play = stage.play(() =>
    play.requests.length === 1 ? { text: "The answer is ", cut: true } : { text: ["The answer ", "is 42."] },
  );
  const run = await stage.complete(await stage.newThread(), play);
  const types = run.events.map(({ type }) => type);
  expect(types.indexOf("text_retracted")).toBeGreaterThan(types.indexOf("runtime_status"));
  expect((await run.record).text).toBe("The answer is 42.");
});

test("a process that began without the endpoint's models serves its turn, and is replaced", async () => {
  const taps = wiretap((line) => {
    const isFirstHandshake = taps.length === 1 && line.includes('"agentVersion"');
    return [`${isFirstHandshake ? line.replaceAll("grok-scripted", "grok-built-in") : line}\n`];
  });
  const stage = await begin();
  const thread = await (await stage.newAgent({ model: undefined })).createThread();
  const answer = await stage.converse(thread);
  await taps[0].scope.gone;
  expect(await stage.recall(thread)).toContain(answer);
});
