import { expect, test } from "vitest";
import { gate } from "../../../src/testing/conformance/play.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
import { wiretap } from "../../support/wiretap.ts";
import { exec, startClaude } from "./support.ts";

test("the exit code 1 that the CLI explains away is still reported", async () => {
  const claude = await startClaude({ files: { a: "a\n", b: "b\n" } });
  const run = await claude.turn([exec("grep z a"), exec("diff a b"), exec("test -e z"), exec("grep a a")]);
  expect(run.calls().map(({ result }) => result.exitCode)).toEqual([1, 1, 1, 0]);
});

test("a model that the endpoint refuses, and an unknown effort, fail their own turn alone", async () => {
  const intercept = ({ model }) =>
    ({ missing: { error: { status: 404 } }, forbidden: { error: { status: 403 } } })[model];
  const claude = await startClaude({ intercept });
  const first = await claude.turn();
  await (await claude.start(claude.play(), { effort: "extreme" })).fails("mode_unavailable");
  await (await claude.start(claude.play(), { model: "forbidden" })).fails("auth_required");
  const { error } = await (await claude.start(claude.play(), { model: "missing" })).fails("runtime_error");
  expect(error.message).toContain("missing");
  const { model, effort } = first.play.last;
  expect((await claude.turn()).play.last).toMatchObject({ model, effort });
});

test("a resumed session keeps neither the last turn's model and effort nor its cost", async () => {
  const claude = await startClaude();
  const first = await claude.turn();
  await claude.turn([], { model: "sonnet", effort: "max" });
  await claude.agent.update({ instructions: "Be brief." });
  const resumed = await claude.turn();
  const { model, effort } = first.play.last;
  expect(resumed.play.last).toMatchObject({ model, effort });
  expect(resumed.result.usage).toEqual({
    ...first.result.usage,
    costUsd: expect.closeTo(first.result.usage.costUsd, 9),
  });
});

test("a schema that the CLI's own tool cannot take is given in words", async () => {
  const claude = await startClaude();
  const pair = { type: "array", prefixItems: [{ type: "number" }] };
  for (const [outputSchema, value] of [
    [pair, [1]],
    [{ type: "object", properties: { pair } }, { pair: [1] }],
  ]) {
    const { play, result } = await claude.turn([JSON.stringify(value)], { outputSchema });
    expect(play.last.tools).not.toContain("StructuredOutput");
    expect(play.last.prompt).toContain("prefixItems");
    expect(result.output).toEqual(value);
  }
});

test("a fork can start at an interrupted turn, at a compaction and behind one, though its source went on", async () => {
  const claude = await startClaude();
  const reply = gate("PARTIAL ");
  const cut = await claude.start(claude.play(reply.step));
  await cut.first("text_delta");
  await cut.turn.interrupt();
  await claude.turn(["SECOND"]);
  await claude.turn();
  await claude.thread.compact();
  const forks = [await claude.thread.fork({ turnId: cut.turn.id }), await claude.thread.fork()];
  await claude.turn(["LATER"]);

  const known = [];
  for (const on of forks) {
    const { play, result } = await claude.turn([], { on });
    expect(result.notices).toEqual([]);
    known.push(play.last.text.match(/PARTIAL|SECOND|SUMMARY|LATER/g));
  }
  expect(known).toEqual([["PARTIAL"], ["SUMMARY"]]);
});

test("a damaged config file costs neither a thread its session nor the agent its catalog", async () => {
  const claude = await startClaude();
  const damage = async () =>
    (await claude.start(claude.play(exec('echo "{" > ~/.claude.json; kill -9 $CLAUDE_PID')))).fails("process_exited");
  await claude.turn(["FIRST"]);
  await damage();
  const { play, result } = await claude.turn();
  expect([play.last.text.includes("FIRST"), result.notices]).toEqual([true, []]);
  await damage();
  expect((await claude.agent.models()).models).not.toEqual([]);
});

test("a goal keeps its one turn going until it is met", async () => {
  const verdicts = [false, true];
  const intercept = ({ tools }) =>
    tools.length === 0 ? { text: JSON.stringify({ ok: verdicts.shift(), reason: "Checked." }) } : undefined;
  const claude = await startClaude({ intercept });
  const run = new Run((await claude.thread.command("goal", "The tests pass.")).turn);
  await run.ends("completed");
  expect(run.all("command_output")).toMatchObject([{ command: "goal", delta: "Goal set: The tests pass." }]);
  expect([verdicts, claude.model.requests.length]).toEqual([[], 4]);
});

test("the CLI's commands that would change what Drover set are refused", async () => {
  const claude = await startClaude();
  for (const name of ["clear", "model", "config", "loop"]) {
    const run = new Run(await claude.thread.prompt("", { command: { name } }));
    await run.fails("command_unavailable");
  }
  expect(claude.model.requests).toEqual([]);
});

test("the catalog names the model and the effort that a turn gets by default", async () => {
  const claude = await startClaude();
  const { models, effort } = await claude.agent.models();
  const { last } = (await claude.turn()).play;
  expect([models.find((model) => model.default).resolvedId, effort]).toEqual([last.model, last.effort]);
});

test("the catalog and the commands are asked for once, unless the repository has a say in them", async () => {
  const [taps, claude] = [wiretap(), await startClaude()];
  const addSkill = (name) => claude.put(`.claude/skills/${name}/SKILL.md`, `---\ndescription: A skill\n---\nGo.`);
  const names = async () => (await claude.thread.controls()).commands.map(({ name }) => name);
  await addSkill("first");
  const catalog = await claude.agent.models();
  expect(await names()).not.toContain("first");
  expect([await claude.agent.models(), taps.length]).toEqual([catalog, 1]);
  await taps[0].scope.gone;

  await claude.agent.update({ projectConfig: "all" });
  expect(await names()).toContain("first");
  await addSkill("second");
  expect(await names()).toContain("second");
});
