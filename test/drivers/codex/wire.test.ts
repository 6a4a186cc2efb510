import { expect, test } from "vitest";
import { useStage } from "../../support/stage.ts";
import { wiretap } from "../../support/wiretap.ts";

const begin = useStage("codex");

test("Codex sends no whole-turn diffs, which would grow with every step", async () => {
  const [taps, stage] = [wiretap(), await begin()];
  const thread = await (await stage.newAgent()).createThread();
  await stage.complete(thread, stage.play(stage.calls.write(stage.file().path, "a\n")));
  const methods = taps[0].received.map(({ method }) => method);
  expect(methods).toContain("item/fileChange/requestApproval");
  expect(methods).not.toContain("turn/diff/updated");
});

test("a turn names the thread's settings only when they have changed, and they hold meanwhile", async () => {
  const [taps, stage] = [wiretap(), await begin()];
  const thread = await (await stage.newAgent()).createThread();
  const efforts = [];
  for (const effort of ["low", "low", "high", "high"]) {
    const play = stage.play();
    await stage.complete(thread, play, { effort });
    efforts.push(play.requests[0].effort);
  }
  const starts = taps[0].sent.filter(({ method }) => method === "turn/start");
  const named = starts.map(({ params }) => params.collaborationMode?.settings.reasoning_effort);
  expect(named).toEqual(["low", undefined, "high", undefined]);
  expect(efforts).toEqual(["low", "low", "high", "high"]);
});

test("a compaction and a review leave the thread's settings as they were", async () => {
  const [taps, stage] = [wiretap(), await begin()];
  const thread = await (await stage.newAgent({ effort: "high" })).createThread();
  await stage.complete(thread, stage.play());
  await thread.compact();
  const { turn: review } = await thread.command("review", stage.play().prompt);
  expect(await review.result()).toMatchObject({ status: "completed" });
  const play = stage.play(stage.calls.write(stage.file().path, "a\n"));
  await stage.complete(thread, play);
  expect(taps[0].sent.filter(({ params }) => params?.collaborationMode)).toHaveLength(1);
  expect(play.requests[0].effort).toBe("high");
  expect(taps[0].received.map(({ method }) => method)).toContain("item/fileChange/requestApproval");
});

test("reading a goal starts no process", async () => {
  const [taps, stage] = [wiretap(), await begin()];
  const thread = await (await stage.newAgent()).createThread();
  stage.always(stage.scripting.reachGoal);
  await stage.watch((await thread.command("goal", "Finish.")).turn).ends("completed");
  await taps[0].scope.close();
  expect(await thread.goal()).toMatchObject({ objective: "Finish.", status: "complete" });
  expect(taps).toHaveLength(1);
});

test("input past Codex's own limits is refused by name, and costs the thread nothing", async () => {
  const stage = await begin();
  const thread = await stage.newThread();
  stage.always(stage.scripting.reachGoal);
  await stage.watch((await thread.command("goal", "Finish.")).turn).ends("completed");
  stage.always(undefined);
  await stage.watch((await thread.command("goal", "x".repeat(4001))).turn).fails("invalid_request");
  const half = "x".repeat(2 ** 19 + 1);
  await stage.watch(await thread.prompt(half, { context: half })).fails("context_overflow");
  expect((await thread.goal()).objective).toBe("Finish.");
  await stage.converse(thread);
});
