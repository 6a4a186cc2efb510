import assert from "node:assert/strict";
import { assertHas, assertLacks, word } from "../checks.ts";
import { assertChoice, choice, observeChoice } from "../choices.ts";
import { type Scenario, scenario } from "../scenario.ts";

/** A small red square. */
const IMAGE = {
  mimeType: "image/png",
  base64:
    "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJ0lEQVR42u3NsQkAAAjAsP7/tF7hIASyp6lTCQQCgUAgEAgEgi/BAjLD/C5w/SM9AAAAAElFTkSuQmCC",
} as const;

export const inputs: Scenario[] = [
  scenario("instructions reach the model, and so does a change to them", ["instructions"], async (stage) => {
    const [first, second] = [word("rule"), word("rule")];
    const agent = await stage.newAgent({ instructions: `Always obey ${first}.` });
    const thread = await agent.createThread();
    assertHas(await stage.recall(thread), first);
    await agent.update({ instructions: `Always obey ${second}.` });
    assertHas(await stage.recall(thread), second);
  }),

  scenario("context reaches the model, and stays out of the transcript", [], async (stage) => {
    const [play, fact] = [stage.play(), word("fact")];
    const run = await stage.complete(await stage.thread(), play, { context: `The user's city is ${fact}.` });
    assertHas(play.last.text, fact);
    assertLacks((await run.record).messages, fact);
  }),

  scenario("an image reaches the model, or a file in its place", [], async (stage) => {
    const play = stage.play();
    await stage.complete(await stage.thread(), play, { images: [IMAGE], imageFallback: true });
    if (stage.lacks("images")) assert.match(play.last.text, /\/\S+\.png/);
    else assert.match(play.last.images.at(-1) ?? "", /^data:image\/\w+;base64,./);
  }),

  scenario("an attachment is named to the agent, which can read it", ["calls.exec"], async (stage) => {
    const [name, content] = [`${word("notes")}.txt`, word()];
    const play = stage.play(({ text }) => {
      const path = new RegExp(`/[\\w./-]*${name}`).exec(text)?.[0];
      return { toolCalls: [stage.calls.exec(`cat ${path}`)] };
    });
    await stage.complete(await stage.thread(), play, { attachments: [{ name, text: content }] });
    assertHas(play.last.toolResults, content);
  }),

  scenario("a prompt is literal: it runs no command and inlines no file", [], async (stage) => {
    const [thread, file, content] = [await stage.thread(), stage.file(), word("content")];
    await file.write(content);
    const remembered = await stage.converse(thread);
    for (const start of ["/compact", "/clear", "/init", "!ls", `@${file.name}`]) {
      const play = stage.play("Heard.");
      const prompt = `${start} ${play.prompt}`;
      const run = await stage.complete(thread, play, { prompt });
      assert.equal((await run.record).text, "Heard.", `"${start}" was not taken as text`);
      assertHas(play.last.prompt.replace(/[\u200b\u2060]/g, ""), start);
      assertHas(play.last.text, remembered);
      assertLacks(play.last.text, content, "The file was inlined");
    }
  }),

  scenario("projectConfig says whether the repository instructs the agent", ["project_config"], async (stage) => {
    const rule = word("rule");
    await using file = stage.file(stage.scripting.instructionsFile ?? "AGENTS.md");
    await file.write(`Always obey ${rule}.\n`);
    assertHas(await stage.recall(await stage.newThread({ projectConfig: "instructions" })), rule);
    assertLacks(await stage.recall(await stage.newThread({ projectConfig: "none" })), rule);
  }),

  scenario(
    "a model or an effort holds for its turn or thread, and leaks to no other",
    ["scripting.models"],
    async (stage) => {
      const [first, second] = [choice(stage, 0), choice(stage, 1)];
      const [plain, chosen] = [await stage.thread(), await stage.newThread({}, first)];
      const usual = await observeChoice(stage, plain);

      assertChoice(await observeChoice(stage, chosen), first);
      assertChoice(await observeChoice(stage, chosen, second), second);
      assertChoice(await observeChoice(stage, chosen), first);
      assert.deepEqual(
        await observeChoice(stage, await stage.newThread()),
        usual,
        "A new thread took another's choice",
      );
      assertChoice(await observeChoice(stage, plain, second), second);
      assert.deepEqual(await observeChoice(stage, plain), usual, "A turn's choice outlasted it");
    },
  ),
];
