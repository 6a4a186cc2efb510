import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scripting } from "../../../drivers/grok/scripting.ts";
import { gate } from "../../../src/testing/conformance/play.ts";
import { firstEvent } from "../../support/drover.ts";
import { useRealCli } from "../acp/real-cli.ts";

const { exec, background, edit, plan } = scripting.calls;
const rig = useRealCli(scripting);

const until = (name: string) => `until [ -e ${name} ]; do sleep 0.05; done`;

describe("tools", () => {
  test("a command's output comes while it runs, each piece once", async () => {
    const { thread, directory } = await rig.open();
    const run = await rig.start(thread, rig.play(exec(`echo é雪🚀; ${until("go")}; echo two`)));
    expect((await run.first("tool_call_progress")).progress).toBe("é雪🚀\n");
    await writeFile(join(directory, "go"), "");
    await run.ends("completed");
    expect(run.all("tool_call_progress").filter(({ progress }) => progress.includes("雪"))).toHaveLength(1);
    expect(run.onlyCall().result).toMatchObject({ stdout: "é雪🚀\ntwo\n", exitCode: 0 });
  });

  test("an edit's diff has the file's line numbers", async () => {
    const lines = Array.from({ length: 40 }, (_, index) => `line ${index + 1}\n`);
    const { thread } = await rig.open({ files: { "a.txt": lines.join("") } });
    const run = await rig.complete(thread, rig.play(edit("/workspace/a.txt", "line 30", "thirty")));
    const [{ diff }] = run.onlyCall().result.changes;
    expect(diff).toBe("@@ -27,4 +27,4 @@\n line 27\n line 28\n line 29\n-line 30\n+thirty\n");
  });

  test("grep and list_dir are searches with their findings", async () => {
    const { thread } = await rig.open({ files: { "src/a.txt": "needle\n" } });
    const steps = [
      { name: "grep", input: { pattern: "needle" } },
      { name: "list_dir", input: { target_directory: "src" } },
    ];
    expect((await rig.complete(thread, rig.play(...steps))).calls()).toMatchObject([
      { toolName: "search", input: { pattern: "needle" }, result: { content: expect.stringContaining("a.txt") } },
      { toolName: "search", input: { path: "/workspace/src" }, result: { content: expect.stringContaining("a.txt") } },
    ]);
  });

  test("a step that is still in progress is not shown as done when the turn ends", async () => {
    const steps = [{ text: "Paint", status: "in_progress" as const }];
    const run = await rig.complete((await rig.open()).thread, rig.play(plan(steps)));
    expect(run.all("plan_update").at(-1).steps).toEqual(steps);
  });
});

describe("background work", () => {
  test("a command that outlasts foregroundSeconds reports late, and wakes the agent in a turn of its own", async () => {
    const { thread, directory } = await rig.open({ foregroundSeconds: 0.2 });
    const run = await rig.complete(thread, rig.play(exec(`${until("go")}; echo late; exit 3`)));
    const { status, toolCallId } = run.onlyCall();
    expect(status).toBe("backgrounded");
    await writeFile(join(directory, "go"), "");
    expect(await firstEvent(thread.events(), "tool_call_late_result")).toMatchObject({
      turnId: run.turn.id,
      toolCallId,
      status: "failed",
      result: { stdout: "late\n", exitCode: 3 },
    });
    const { turnId } = await firstEvent(thread.events(), "agent_start", ({ kind }) => kind === "agent");
    expect(await (await rig.drover.getTurn(turnId)).result()).toMatchObject({ status: "completed" });
  });

  test("an interrupt ends its own turn's background command, and spares an earlier turn's", async () => {
    const { thread, directory, file } = await rig.open();
    const earlier = await rig.complete(thread, rig.play(background(`${until("go")}; sleep 0.3`)));
    const held = gate();
    const run = await rig.start(thread, rig.play(background(`${until("go")}; touch survived`), held.step));
    await held.reached;
    await run.turn.interrupt();
    await run.ends("interrupted");
    await writeFile(join(directory, "go"), "");
    const ended = await firstEvent(thread.events(), "tool_call_late_result", (e) => e.turnId === earlier.turn.id);
    expect([ended.status, await file("survived")]).toEqual(["completed", undefined]);
  });
});

test("a mention of a file inlines nothing, and one of no file reaches the model unchanged", async () => {
  const { thread } = await rig.open({ files: { "notes.txt": "kept private\n" } });
  const play = rig.play();
  await rig.complete(thread, play, `${play.prompt} See @notes.txt and @notes.txt:1-2 then add @Override to it.`);
  expect(play.last.text).not.toContain("kept private");
  expect(play.last.text).toContain("add @Override to it");
});

test("a fork from before a compaction has that turn's words, and none from after it", async () => {
  const { thread } = await rig.open();
  const first = await rig.complete(thread, rig.play("Apricots."));
  await rig.complete(thread, rig.play("Bananas."));
  await thread.compact();
  const play = rig.play();
  await rig.complete(await thread.fork({ turnId: first.turn.id }), play);
  expect(play.last.text).toContain("Apricots.");
  expect(play.last.text).not.toMatch(/Bananas|A summary\./);
});

test("with a key, no prompt is sent out for a title", async () => {
  const play = rig.play();
  await rig.complete((await rig.open()).thread, play);
  expect(rig.model.requests.filter(({ text }) => text.includes(play.prompt))).toHaveLength(1);
});
