import assert from "node:assert/strict";
import type { CanonicalTools, FileChanges } from "../../../port/canonical-tools.ts";
import { assertFields, assertHas, assertLacks, word } from "../checks.ts";
import { liveText } from "../grammar.ts";
import type { Call } from "../run.ts";
import { type Scenario, scenario } from "../scenario.ts";
import { KEY_PREFIX } from "../service.ts";

export const tools: Scenario[] = [
  scenario("a command is an exec call with its output", ["calls.exec"], async (stage) => {
    const [file, content] = [stage.file(), word()];
    await file.write(`${content} é雪\n`);
    const run = await stage.complete(await stage.thread(), stage.play(stage.calls.exec(`cat ${file.name}`)));
    const call = run.onlyCall();
    const { stdout, exitCode } = call.result as CanonicalTools["exec"]["result"];
    assertFields(call, { toolName: "exec", status: "completed" });
    assertFields(call.input, { command: `cat ${file.name}` });
    assertHas(stdout, `${content} é雪`);
    assert.equal(exitCode, stage.lacks("exit_codes") ? undefined : 0);
  }),

  scenario("what a command changes is in its turn's diff", ["calls.exec"], async (stage) => {
    const [file, before, after] = [stage.file(), word(), word()];
    await file.write(`${before}\n`);
    const run = await stage.complete(
      await stage.thread(),
      stage.play(stage.calls.exec(`echo ${after} > ${file.name}`)),
    );
    assertHas(await run.turn.diff(), `-${before}`);
    assertHas(await run.turn.diff(), `+${after}`);
  }),

  scenario("a command that exits with 3 is a failed call, and the turn goes on", ["calls.exec"], async (stage) => {
    const run = await stage.complete(await stage.thread(), stage.play(stage.calls.exec("echo oops; exit 3")));
    const call = run.onlyCall();
    assertHas(call.result, "oops");
    assertFields(call.result, { exitCode: stage.lacks("exit_codes") ? undefined : 3 });
    if (!stage.lacks("exit_codes")) assert.equal(call.status, "failed");
  }),

  scenario("two calls of one reply both end", ["calls.exec"], async (stage) => {
    const words = [word(), word()];
    const toolCalls = words.map((text) => stage.calls.exec(`echo ${text}`));
    const run = await stage.complete(await stage.thread(), stage.play({ toolCalls }));
    assert.equal(run.calls().length, 2);
    for (const text of words)
      assertHas(run.calls().find(({ input }) => JSON.stringify(input).includes(text))?.result, text);
  }),

  scenario("a flood of output is cut to a bounded result", ["calls.exec"], async (stage) => {
    const run = await stage.complete(await stage.newThread(), stage.play(stage.calls.exec("seq 1 200000")));
    const { status, result } = run.onlyCall();
    assert.equal(status, "completed");
    assert.ok(JSON.stringify(result).length < 256 * 1024, "The result holds the whole megabyte");
  }),

  scenario("a new file comes with its diff", ["calls.write"], async (stage) => {
    const file = stage.file();
    const run = await stage.complete(await stage.thread(), stage.play(stage.calls.write(file.path, "one\ntwo\n")));
    assert.equal(await file.read(), "one\ntwo\n");
    assert.match(run.onlyCall().toolName, /^(write|apply_patch)$/);
    if (!stage.lacks("diffs")) assertChange(run.onlyCall(), { path: file.path, kind: "add" }, /^\+one\n\+two$/m);
  }),

  scenario("an edit comes with its diff", ["calls.edit"], async (stage) => {
    const file = stage.file();
    await file.write("one\ntwo\nthree\n");
    const look = stage.scripting.calls.read ? [stage.calls.read(file.path)] : [];
    const run = await stage.complete(
      await stage.thread(),
      stage.play(...look, stage.calls.edit(file.path, "two", "2")),
    );
    assert.equal(await file.read(), "one\n2\nthree\n");
    const call = run.calls().at(-1);
    assert.match(call?.toolName ?? "", /^(edit|apply_patch)$/);
    if (!stage.lacks("diffs")) assertChange(call, { path: file.path, kind: "update" }, /^-two\n\+2$/m);
  }),

  scenario("reading a file is a read call", ["calls.read"], async (stage) => {
    const [file, content] = [stage.file(), word()];
    await file.write(`${content}\n`);
    const play = stage.play(stage.calls.read(file.path));
    const call = (await stage.complete(await stage.thread(), play)).onlyCall();
    assertFields(call, { toolName: "read", status: "completed" });
    assertHas(call.input, file.name);
    assertHas(play.last.toolResults, content);
  }),

  scenario("a plan is a plan_update", ["calls.plan"], async (stage) => {
    const steps = [
      { text: "Look", status: "completed" },
      { text: "Leap", status: "in_progress" },
      { text: "Land", status: "pending" },
    ] as const;
    const run = await stage.complete(await stage.newThread(), stage.play(stage.calls.plan(steps)));
    assert.deepEqual(run.all("plan_update").at(-1)?.steps, steps);
  }),

  scenario("a sub-agent's work is filed under its parent call", ["calls.subagent", "calls.exec"], async (stage) => {
    const [printed, said] = [word(), word()];
    const child = stage.play(stage.calls.exec(`echo ${printed}`), said);
    const parent = stage.play(stage.calls.subagent(child.prompt), async () => {
      // Some agents only start sub-agents in the background.
      await run.first("tool_call_end", ({ toolName }) => toolName === "exec");
      return { text: "The parent is done." };
    });
    const run = await stage.start(await stage.newThread(), parent);
    assert.equal((await run.ends("completed")).text, "The parent is done.");
    const [spawn, inner] = run.calls();
    assertFields(spawn, { toolName: "agent", parentToolCallId: undefined });
    assertFields(inner, { toolName: "exec", parentToolCallId: spawn?.toolCallId });
    assertLacks(liveText(run.events), said, "The sub-agent's words are in the turn's text");
  }),

  scenario("background work never takes the place of the next answer", ["calls.background"], async (stage) => {
    const [thread, release, done] = [await stage.newThread(), stage.file(), stage.file()];
    const play = stage.play(stage.calls.background(`${release.awaitCommand}; touch ${done.path}`), "It is running.");
    const run = await stage.complete(thread, play);
    assert.equal(run.onlyCall().status, "backgrounded");
    await release.write();
    await done.appears();
    const late = await stage.eventOf(thread, "tool_call_late_result");
    assertFields(late, { turnId: run.turn.id, toolCallId: run.onlyCall().toolCallId, status: "completed" });
    const next = await stage.complete(thread, stage.play("The next answer."), { whenBusy: "queue" });
    assert.equal(liveText(next.events), "The next answer.");
    // Some agents start a turn of their own when the command ends.
    const others = (await thread.listTurns()).items.filter(({ id }) => id !== run.turn.id && id !== next.turn.id);
    for (const { id } of others)
      assertFields(await stage.watch(await stage.drover.getTurn(id)).record, { kind: "agent" });
  }),

  scenario("the agent's shell cannot find the API key", ["calls.exec"], async (stage) => {
    const found = stage.file();
    const search = `(env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rah "${KEY_PREFIX}" "$HOME") > ${found.path}`;
    await stage.complete(await stage.thread(), stage.play(stage.calls.exec(search)));
    assertHas(await found.read(), "PATH=");
    assertLacks(await found.read(), stage.apiKey, "The key is in the workspace");
  }),
];

function assertChange(call: Call | undefined, fields: Record<string, unknown>, diff: RegExp): void {
  assert.equal(call?.status, "completed");
  const [change] = (call.result as FileChanges).changes;
  assertFields(change, fields);
  assert.match(change?.diff ?? "", /^@@ /);
  assert.match(change?.diff ?? "", diff);
}
