import { expect, test } from "vitest";
import { EventLimiter } from "../../src/turn/event-limits.ts";
import { DEFAULT_OUTPUT_LIMIT } from "../../src/turn/output-limit.ts";
import { firstEvent } from "../support/drover.ts";
import { startPuppetShow } from "../support/puppet.ts";

test("tiny events use a turn's allowance up too, and the host's own still pass", () => {
  const floods = [];
  const limiter = new EventLimiter(DEFAULT_OUTPUT_LIMIT, (failure) => floods.push(failure.code));
  let passed = 0;
  for (let sent = 0; sent < 600_000; sent += 1) if (limiter.apply({ type: "text_delta", delta: "a" })) passed += 1;
  expect([Math.round(passed / 10_000), floods]).toEqual([52, ["frame_too_large"]]);
  expect(limiter.apply({ type: "steer_accepted", steerId: "str_1", text: "Stop." })).toBeDefined();
});

test("the output of many commands is cut, and fails nothing", () => {
  const limiter = new EventLimiter(DEFAULT_OUTPUT_LIMIT, () => expect.unreachable());
  const output = { type: "tool_call_progress", toolName: "exec", progress: "x".repeat(2 ** 20) };
  const passed = Array.from({ length: 100 }, (_, call) => limiter.apply({ ...output, toolCallId: `call-${call}` }));
  expect(passed.filter(Boolean)).toHaveLength(16);
});

test("an agent may have 256 cards open, and the next is refused at once", async () => {
  const { begin, drover } = await startPuppetShow();
  const [turn, input] = await begin();
  const ask = (_, call) => input.approve({ toolCallId: `call-${call}`, toolName: "exec", input: { command: "rm a" } });
  const outcomes = Array.from({ length: 257 }, ask);
  expect(await outcomes[256]).toMatchObject({ status: "cancelled" });
  const { decisionId } = await firstEvent(turn, "tool_approval_request", (card) => card.toolCallId === "call-255");
  await drover.decide(decisionId, { approve: true });
  expect(await outcomes[255]).toMatchObject({ status: "approved" });
});
