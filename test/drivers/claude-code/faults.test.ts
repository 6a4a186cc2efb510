import { expect, test, vi } from "vitest";
import { gate } from "../../../src/testing/conformance/play.ts";
import { useStage } from "../../support/stage.ts";
import { wiretap } from "../../support/wiretap.ts";

const begin = useStage("claude-code");
const permission = (id) => ({
  type: "control_request",
  request_id: id,
  request: { subtype: "can_use_tool", tool_name: "Bash", tool_use_id: id, input: { command: "make" } },
});
const replyTo = (tap, id) => tap.sent.find(({ response }) => response?.request_id === id)?.response;

/** A thread that has had one turn, with the tap on its process. */
async function tapped() {
  const [taps, stage] = [wiretap(), await begin()];
  const thread = await stage.newThread({ approvals: "ask" });
  await stage.converse(thread);
  return { stage, thread, tap: taps[0] };
}

test("a result that comes twice neither ends the next turn nor is charged to it", async () => {
  const { stage, thread, tap } = await tapped();
  const model = gate();
  const run = await stage.start(thread, stage.play(model.step));
  await run.first("text_delta");
  tap.inject(tap.received.find(({ type }) => type === "result"));
  model.open();
  expect(await run.record).toMatchObject({ text: "Working on it. Finished.", usage: { inputTokens: 100 } });
});

test("a request with no turn is denied, and one that the CLI withdraws is closed unanswered", async () => {
  const { stage, thread, tap } = await tapped();
  tap.inject(permission("stray"));
  expect((await vi.waitUntil(() => replyTo(tap, "stray"), 30_000)).response.behavior).toBe("deny");

  const model = gate();
  const run = await stage.start(thread, stage.play(model.step));
  await run.first("text_delta");
  tap.inject(permission("withdrawn"));
  await run.first("tool_approval_request");
  tap.inject({ type: "control_cancel_request", request_id: "withdrawn" });
  await run.first("tool_approval_request", ({ status }) => status === "cancelled");
  model.open();
  await run.ends("completed");
  expect(replyTo(tap, "withdrawn")).toBeUndefined();
});

test("cost that is reported in mid-turn is that turn's alone, also in a resumed process", async () => {
  const { stage, thread, tap } = await tapped();
  await tap.scope.close();
  const model = gate();
  const run = await stage.start(thread, stage.play(stage.hostTool("shout", "a"), model.step), {
    budget: { maxCostUsd: 100 },
  });
  const { usage } = await run.first("usage_update", (event) => event.usage.costUsd > 0);
  model.open();
  expect(usage.inputTokens).toBe(100);
  expect((await run.record).usage.costUsd).toBeCloseTo(2 * usage.costUsd, 10);
});

test("a goal that a crash cut off is taken up neither by the next turn nor by a fork", async () => {
  const { stage, thread, tap } = await tapped();
  const model = gate();
  stage.always(model.step);
  const run = stage.watch((await thread.command("goal", "Finish.")).turn);
  await model.reached;
  await tap.scope.close();
  await run.record;
  for (const next of [await thread.fork(), thread]) {
    const script = vi.fn(() => ({ text: "Hello." }));
    stage.always(script);
    expect((await (await stage.complete(next, stage.play())).record).notices).toEqual([]);
    expect(script).toHaveBeenCalledOnce();
  }
});

test("a model that the CLI fell back to after a refusal does not stay for the next turn", async () => {
  const { stage, thread, tap } = await tapped();
  const model = gate();
  const run = await stage.start(thread, stage.play(model.step));
  await run.first("text_delta");
  tap.inject({ type: "system", subtype: "model_refusal_fallback", original_model: "a", fallback_model: "b" });
  model.open();
  await run.ends("completed");
  await stage.converse(thread);
  expect(tap.sent.map(({ request }) => request)).toContainEqual({ subtype: "set_model", model: "default" });
});
