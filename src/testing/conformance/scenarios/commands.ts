import assert from "node:assert/strict";
import { assertFields, assertHas, word } from "../checks.ts";
import { gate } from "../play.ts";
import { type Scenario, scenario } from "../scenario.ts";

export const commands: Scenario[] = [
  scenario("a control that the runtime lacks is one typed error", [], async (stage) => {
    const [agent, thread] = [await stage.agent(), await stage.thread()];
    const controls = {
      compaction: () => thread.compact(),
      goals: () => thread.controlGoal("pause"),
      models: () => agent.models(),
    };
    for (const name of ["compaction", "goals", "models"] as const) {
      if (!stage.has(name)) await assert.rejects(controls[name](), { code: "unsupported" }, name);
    }
    await assert.rejects(thread.command("no-such-command"), { code: /^(unsupported|command_unavailable)$/ });
    await stage.converse(thread);
  }),

  scenario("a read command answers without a turn, and leaves the conversation alone", ["commands"], async (stage) => {
    const thread = await stage.newThread();
    const answer = await stage.converse(thread);
    const { commands } = await thread.controls();
    const names = commands.map(({ name }) => name);
    assert.ok(names.length > 0 && new Set(names).size === names.length, `Expected distinct commands, not: ${names}`);
    for (const { name } of commands.filter(({ kind }) => kind === "read")) {
      const { text, data } = await thread.command(name);
      assert.ok(text || data !== undefined, `The command ${name} answered nothing`);
    }
    assert.equal((await thread.listTurns()).items.length, 1);
    assertHas(await stage.recall(thread), answer);
  }),

  scenario("the controls can be read during a turn, which a command does not join", ["commands"], async (stage) => {
    const [thread, model] = [await stage.thread(), gate()];
    const run = await stage.start(thread, stage.play(model.step));
    await model.reached;
    const { commands } = await thread.controls();
    const busy = commands.find(({ kind }) => kind !== "read");
    if (busy) await assert.rejects(thread.command(busy.name), { code: "thread_busy" });
    const read = commands.find(({ kind }) => kind === "read");
    const reading = read && thread.command(read.name);
    model.open();
    await Promise.all([reading, run.ends("completed")]);

    // Started as a turn, it is checked only at dispatch.
    const { id } = await stage.drover.call("startTurn", { id: thread.id, command: { name: "no-such-command" } });
    await stage.watch(await stage.drover.getTurn(id)).fails("command_unavailable");
  }),

  scenario(
    "a repository's skill is a command that runs as a turn",
    ["commands", "scripting.skillsDirectory"],
    async (stage) => {
      const [name, rule, play] = [word("skill"), word("rule"), stage.play("Skill applied.")];
      await using file = stage.file(`${stage.scripting.skillsDirectory}/${name}/SKILL.md`);
      await file.write(`---\nname: ${name}\ndescription: A skill for testing.\n---\nAlways obey ${rule}.\n`);
      const thread = await (await stage.newAgent({ projectConfig: "all" })).createThread();
      assertFields(
        (await thread.controls()).commands.find((command) => command.name === name),
        { kind: "turn" },
      );
      const run = stage.watch((await thread.command(name, play.prompt)).turn);
      assertFields(await run.ends("completed"), { kind: "command", text: "Skill applied." });
      assertHas(play.last.text, rule);
    },
  ),
];
