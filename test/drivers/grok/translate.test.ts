import { expect, test } from "vitest";
import { commandsOf } from "../../../drivers/grok/translate/commands.ts";
import { promptIndexOf } from "../../../drivers/grok/translate/fork-point.ts";
import { costOf, goalOf, outcomeOf, usageOf } from "../../../drivers/grok/translate/outcome.ts";
import { quotaOf } from "../../../drivers/grok/translate/quota.ts";
import { Billing } from "../../../drivers/grok/wire.ts";

test.each([
  [{ stop_reason: "end_turn" }, undefined, { stopReason: "end_turn", anchor: "p" }],
  [{ stop_reason: "cancelled" }, undefined, { stopReason: "interrupted" }],
  [{ stop_reason: "error", error_kind: "max_tokens_truncation" }, undefined, { stopReason: "max_tokens" }],
  [{ stop_reason: "rate_limit" }, undefined, { code: "rate_limited" }],
  [{ stop_reason: "error" }, "auth", { code: "auth_required" }],
  [{ stop_reason: "error" }, "context_length", { code: "context_overflow" }],
  [{ stop_reason: "error", agent_result: "API error (status 403 Forbidden)" }, "api", { code: "auth_required" }],
  [{ stop_reason: "error", agent_result: "Odd." }, "new", { code: "runtime_error", message: "Odd." }],
  [{ stop_reason: "end_turn" }, "auth", { stopReason: "end_turn" }],
])("a turn that ends with %j after a retry for %s is %j", (fields, errorType, outcome) => {
  expect(outcomeOf({ prompt_id: "p", ...fields }, errorType)).toMatchObject(outcome);
});

test("a call's input includes its cache, and a cost that is not reported is absent", () => {
  const counts = { input_tokens: 10, output_tokens: 2, cache_read_input_tokens: 30, cache_creation_input_tokens: 5 };
  expect(usageOf(counts)).toEqual({ inputTokens: 45, outputTokens: 2, cachedInputTokens: 30, cacheWriteTokens: 5 });
  expect([{ usage: { costUsdTicks: 25e8 } }, { usage: {} }, {}].map(costOf)).toEqual([0.25, undefined, undefined]);
});

test.each([
  ["active", "active"],
  ["user_paused", "paused"],
  ["infra_paused", "paused"],
  ["complete", "complete"],
  ["cleared", undefined],
])("a goal that is %s is %s", (status, ours) => {
  expect(goalOf({ objective: "Win", status })?.status).toBe(ours);
});

test("no command that changes Grok's permissions is offered, and a skill may take a read command's name", () => {
  const own = ["always-approve", "compact", "goal", "loop"].map((name) => ({ name }));
  const commands = commandsOf({ availableCommands: [...own, { name: "status", _meta: { scope: "repo" } }] });
  expect(commands.map(({ name, kind }) => `${name} ${kind}`)).toEqual([
    "skills read",
    "compact operation",
    "goal turn",
    "status turn",
  ]);
});

test("a turn can be forked at until a compaction follows it", () => {
  const turn = (promptIndex: number) => [
    { sessionUpdate: "user_message_chunk", _meta: { promptIndex } },
    { sessionUpdate: "turn_completed", prompt_id: `p${promptIndex}` },
  ];
  const log = [...turn(0), { sessionUpdate: "auto_compact_completed" }, ...turn(1), ...turn(2)];
  expect(["p0", "p1", "p2", "p3"].map((id) => promptIndexOf(log, id))).toEqual([undefined, 1, 2, undefined]);
});

test("a spent allowance is the limit unless there are credits, and an account with no figure has no quota", () => {
  const quota = (config: object) => quotaOf(Billing.parse({ config }));
  expect(quota({ creditUsagePercent: 100, currentPeriod: { end: "soon" } })).toEqual({
    limitReached: true,
    windows: [{ usedPercent: 100 }],
  });
  expect(quota({ creditUsagePercent: 100, prepaidBalance: { val: 5 } }).limitReached).toBe(false);
  expect(() => quota({})).toThrow(expect.objectContaining({ code: "quota_unavailable" }));
});
