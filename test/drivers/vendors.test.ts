import { describe, expect, test } from "vitest";
import { Failure } from "../../src/port/errors.ts";
import { gate } from "../../src/testing/conformance/play.ts";
import { useStage } from "../support/stage.ts";
import { wiretap } from "../support/wiretap.ts";

describe.each(["codex", "claude-code"])("%s", (runtime) => {
  const begin = useStage(runtime);

  async function tapped() {
    const [taps, stage] = [wiretap(), await begin()];
    const agent = await stage.newAgent();
    return { taps, stage, agent, thread: await agent.createThread() };
  }

  test("a session that never had a turn is started afresh, quietly", async () => {
    const { taps, stage, thread } = await tapped();
    await thread.command("status");
    await taps.at(-1).scope.close();
    expect((await (await stage.complete(thread, stage.play())).record).notices).toEqual([]);
  });

  test("compaction and status fail on a lost session", async () => {
    const { taps, stage, agent, thread } = await tapped();
    await stage.converse(thread);
    await taps[0].scope.close();
    await stage.complete(await agent.createThread(), stage.play(stage.calls.exec(stage.scripting.forgetCommand)));
    await expect(thread.compact()).rejects.toMatchObject({ code: "history_lost" });
    await expect(thread.command("status")).rejects.toMatchObject({ code: "history_lost" });
  });

  test("a command that outlasts its turn keeps the process from being closed as unused, until it ends", async () => {
    const { taps, stage, thread } = await tapped();
    const go = stage.file();
    const wait = stage.calls.background(`${go.awaitCommand}; echo built`);
    await stage.complete(thread, stage.play(wait));
    taps[0].scope.retire();
    await go.write();
    const late = await stage.eventOf(thread, "tool_call_late_result");
    expect(late).toMatchObject({ status: "completed", result: { stdout: "built\n" } });
    // Claude Code is given some seconds more, for the turn that the result wakes.
    if (runtime === "codex") await taps[0].scope.gone;
  });

  test("a turn whose process is closed fails with the reason for that", async () => {
    const { taps, stage, thread } = await tapped();
    const run = await stage.start(thread, stage.play(gate().step));
    await run.first("text_delta");
    await taps[0].scope.close(new Failure("credential_revoked", "The key was deleted."));
    await run.fails("credential_revoked");
  });

  test("a turn that fails ends the commands that it reports as cancelled", async () => {
    const { stage, thread } = await tapped();
    const server = stage.file();
    const refuse = () => server.appears().then(() => ({ error: { status: 400 } }));
    const run = await stage.start(thread, stage.play(stage.calls.background(server.pulseCommand), refuse));
    await run.fails("runtime_error");
    expect(run.onlyCall().status).toBe("cancelled");
    await server.stopsPulsing();
  });
});
