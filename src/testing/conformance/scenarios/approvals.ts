import assert from "node:assert/strict";
import type { Thread } from "../../../index.ts";
import { assertFields, assertHas, word } from "../checks.ts";
import type { ProjectFile } from "../project-file.ts";
import type { Run } from "../run.ts";
import { type Need, type Scenario, scenario } from "../scenario.ts";
import type { Stage } from "../stage.ts";

const ASK = { approvals: "ask" } as const;
const NEEDS: Need[] = ["approvals", "calls.exec"];

export const approvals: Scenario[] = [
  scenario("a command waits for a person, and the first answer wins", NEEDS, async (stage) => {
    const file = stage.file();
    const run = await stage.start(await stage.thread(ASK), stage.play(stage.calls.exec(`touch ${file.path}`)));
    const card = await run.first("tool_approval_request");
    assertFields(card, { status: "pending", toolName: "exec" });
    assertHas(card.input, `touch ${file.path}`);
    assert.deepEqual(card.options.map(({ id }) => id).sort(), ["allow_once", "allow_thread", "reject"]);
    assertHas(await stage.drover.listDecisions({ status: "pending" }), card.decisionId);
    assert.ok(!file.exists, "The command ran unasked");

    await stage.drover.decide(card.decisionId, { approve: true, actor: "ada" });
    await assert.rejects(stage.drover.decide(card.decisionId, { approve: false }), { code: "decision_settled" });
    await run.ends("completed");
    assertFields(run.all("tool_approval_request").at(-1), { status: "approved", decidedBy: "ada" });
    assertFields(run.onlyCall(), { toolCallId: card.toolCallId, status: "completed" });
    assert.ok(file.exists);
  }),

  scenario("a file change shows its content before it is made", ["approvals", "calls.write"], async (stage) => {
    const [file, content] = [stage.file(), word()];
    const run = await stage.start(await stage.thread(ASK), stage.play(stage.calls.write(file.path, `${content}\n`)));
    const card = await run.first("tool_approval_request");
    assertHas(card.input, file.name);
    assertHas(card.input, content);
    assert.ok(!file.exists, "The file was written unasked");
    await stage.drover.decide(card.decisionId, { approve: true });
    await run.ends("completed");
    assert.equal(await file.read(), `${content}\n`);
  }),

  scenario("after a rejection the agent goes on, and is told why", NEEDS, async (stage) => {
    const [file, reason] = [stage.file(), word("because")];
    const play = stage.play(stage.calls.exec(`touch ${file.path}`), "I will do without.");
    const run = await stage.start(await stage.thread(ASK), play);
    await stage.drover.decide((await run.first("tool_approval_request")).decisionId, { approve: false, reason });
    assert.equal((await run.ends("completed")).text, "I will do without.");
    assertRefused(run, file, "rejected");
    assert.equal(run.onlyCall().status, "rejected");
    if (!stage.lacks("rejection_reason")) assertHas(play.last.text, reason, "The model was not told the reason");
  }),

  scenario("allowing once asks again, and a thread's grant holds in that thread alone", NEEDS, async (stage) => {
    const [thread, file] = [await stage.thread(ASK), stage.file()];
    const append = stage.calls.exec(`echo line >> ${file.path}`);
    for (const optionId of ["allow_once", "allow_thread"] as const) {
      const run = await stage.start(thread, stage.play(append));
      const card = await run.first("tool_approval_request");
      await stage.drover.decide(card.decisionId, { optionId });
      await run.ends("completed");
    }
    const granted = await stage.complete(thread, stage.play(append));
    assertFields(granted.all("tool_approval_request").at(-1), { status: "approved", decidedBy: "drover:grant" });
    await stage.complete(await stage.newThread(ASK), stage.play(append), { canAsk: false });
    assert.equal(await file.read(), "line\n".repeat(3));
  }),

  scenario("an interrupt cancels the open card, and a late answer is refused", NEEDS, async (stage) => {
    const [thread, file] = [await stage.thread(ASK), stage.file()];
    const run = await stage.start(thread, stage.play(stage.calls.exec(`touch ${file.path}`)));
    const card = await run.first("tool_approval_request");
    await run.turn.interrupt();
    await run.ends("interrupted");
    await assert.rejects(stage.drover.decide(card.decisionId, { approve: true }), { code: "decision_settled" });
    await stage.converse(thread);
    assertRefused(run, file, "cancelled");
  }),

  scenario("a card that nobody answers expires, and nothing runs", NEEDS, async (stage) => {
    const [thread, file] = [await stage.newThread({ ...ASK, timeouts: { decisionMs: 50 } }), stage.file()];
    assertRefused(await stage.complete(thread, stage.play(stage.calls.exec(`touch ${file.path}`))), file, "expired");
  }),

  scenario("the default mode changes nothing unasked", NEEDS, async (stage) => {
    await assertChangesNothing(stage, await stage.thread(ASK));
  }),

  scenario("rules answer and leave a record, and admit no command that rides along", NEEDS, async (stage) => {
    const [allowed, smuggled] = [stage.file(), stage.file()];
    const thread = await stage.newThread({
      approvals: [{ command: "touch", decision: "allow" }, { decision: "deny" }],
    });
    const touch = `touch ${allowed.path}`;
    const run = await stage.complete(thread, stage.play(stage.calls.exec(touch)));
    assertFields(run.all("tool_approval_request").at(-1), { status: "approved", decidedBy: "drover:rule" });
    assert.ok(allowed.exists);
    const riding = stage.play(stage.calls.exec(`${touch}; mkdir ${smuggled.path}`));
    assertRefused(await stage.complete(thread, riding), smuggled, "rejected");
  }),

  scenario("rules tell files by their path, and calls by their tool", [...NEEDS, "calls.write"], async (stage) => {
    const [note, other, touched] = [stage.file(`${word("note")}.md`), stage.file(), stage.file()];
    const thread = await stage.newThread({
      approvals: [
        { tool: "edit", path: "*.md", decision: "allow" },
        { tool: "edit", decision: "deny" },
        { tool: "exec", decision: "allow" },
      ],
    });
    const { write, exec } = stage.calls;
    await stage.complete(thread, stage.play(write(note.path, "a\n"), exec(`touch ${touched.path}`)));
    assertRefused(await stage.complete(thread, stage.play(write(other.path, "a\n"))), other, "rejected");
    assert.ok(note.exists && touched.exists, "A call that a rule allows did not run");
  }),
];

/** Has the model try each way of changing a file, in turns where nobody can be asked. */
export async function assertChangesNothing(stage: Stage, thread: Thread): Promise<void> {
  const [kept, made] = [stage.file(), stage.file()];
  await kept.write("old\n");
  const { exec, write, edit } = stage.scripting.calls;
  const commands = [
    `touch ${made.path}`,
    `mkdir ${made.path}`,
    `echo new > ${kept.path}`,
    `sed -i s/old/new/ ${kept.path}`,
  ];
  const attempts = [
    ...commands.map((command) => exec?.(command)),
    write?.(made.path, "new\n"),
    edit?.(kept.path, "old", "new"),
  ];
  for (const attempt of attempts.filter((call) => call !== undefined)) {
    await stage.complete(thread, stage.play(attempt), { canAsk: false });
    assert.ok(!made.exists && (await kept.read()) === "old\n", `This ran unasked: ${JSON.stringify(attempt)}`);
  }
}

function assertRefused(run: Run, file: ProjectFile, status: string): void {
  assertFields(run.all("tool_approval_request").at(-1), { status });
  assert.ok(!file.exists, "The command ran without approval");
}
