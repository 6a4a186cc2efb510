import { expect, test } from "vitest";
import { scripting } from "../../../drivers/claude-code/scripting.ts";
import { gate } from "../../../src/testing/conformance/play.ts";
import { Run } from "../../../src/testing/conformance/run.ts";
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
  await (await claude.start(claude.play(), { effort: "extreme" })).fails("unsupported");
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

test("compaction and status fail on a lost session", async () => {
  const claude = await startClaude();
  await (await claude.start(claude.play(exec("kill -9 $CLAUDE_PID")))).fails("process_exited");
  await claude.turn([exec(scripting.forgetCommand)], { on: await claude.agent.createThread() });
  await expect(claude.thread.compact()).rejects.toMatchObject({ code: "history_lost" });
  await expect(claude.thread.command("status")).rejects.toMatchObject({ code: "history_lost" });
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
