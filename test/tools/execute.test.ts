import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { defineTool, prepareToolCall, toolResult } from "../../src/tools/kit.ts";
import { fakeTurn, identityOf, stuckTool, tool } from "./support.ts";

async function execute(defined, input?, options?) {
  const call = await prepareToolCall(defined, input);
  return call.ok
    ? call.run({ toolCallId: "c1", identity: identityOf("t1"), signal: new AbortController().signal, ...options })
    : call.outcome;
}

test.each([
  [{ name: "has space" }, "name"],
  [{ permission: undefined }, "permission"],
  [{ timeout: 5 }, "timeout"],
  [{ input: z.string() }, "object schema"],
  [{ input: { city: z.string() } }, "object schema"],
  [{ input: { type: "object", required: 3 } }, "JSON Schema"],
])("bad definition %# is refused at once", (fields, cause) => {
  expect(() => defineTool({ name: "a", description: "A.", permission: "read", run() {}, ...fields })).toThrow(cause);
});

test("input is checked by the schema, then by validate, and run gets what the schema made of it", async () => {
  const input = z.object({ n: z.number(), by: z.number().default(2) });
  const times = tool("times", ({ n, by }) => n * by, {
    input,
    validate: ({ n }) => (n === 13 ? "unlucky" : undefined),
  });
  expect(times.inputSchema.required).toEqual(["n"]);
  expect(await execute(times, { n: 4 })).toEqual({ status: "completed", text: "8", result: { content: 8 } });
  expect(await execute(times, { n: "4" })).toMatchObject({
    fault: "invalid_input",
    text: expect.stringContaining("n: "),
  });
  expect(await execute(times, { n: 13 })).toMatchObject({
    fault: "invalid_input",
    text: "Invalid input for times: unlucky",
  });
});

test.each([
  [undefined, { status: "completed", text: "Done." }],
  [{ isError: true }, { status: "completed", text: '{"isError":true}' }],
  [
    toolResult({ forModel: "3 rows", forUser: [1], ref: "r9", metadata: { n: 3 } }),
    { text: "3 rows\n[ref: r9]", result: { content: [1], ref: "r9", metadata: { n: 3 } } },
  ],
  [toolResult({ forModel: "sent", silent: true }), { text: "Done.", result: { content: "sent" } }],
  [
    toolResult({ forModel: "No such city", isError: true }),
    { status: "failed", text: "No such city", error: "No such city" },
  ],
  [{ big: 1n }, { status: "failed", fault: "threw" }],
])("result %# is split between the model and people", async (returned, outcome) => {
  expect(await execute(tool("a", () => returned))).toMatchObject(outcome);
});

test("a thrown error is reported without its credentials", async () => {
  const cause = new Error("No route to postgres://app:hunter2@db/main");
  expect(await execute(tool("a", () => Promise.reject(cause)))).toMatchObject({
    status: "failed",
    fault: "threw",
    cause,
    text: "No route to postgres://db/main",
  });
});

test("output is cut to the limit, for the model and for people", async () => {
  const { text, result } = await execute(
    tool("a", () => ({ log: "雪".repeat(100_000) })),
    {},
    { outputLimit: { maxBytes: 1000, maxLines: 10 } },
  );
  expect(text).toContain("cut");
  for (const kept of [text, JSON.stringify(result.content)]) expect(Buffer.byteLength(kept)).toBeLessThanOrEqual(1000);
});

test("a time-out or an abort ends a call whose tool never returns", async () => {
  const slow = stuckTool({ timeoutMs: 10 });
  expect(await execute(slow.tool)).toMatchObject({ status: "failed", fault: "timeout" });
  await slow.stopped;
  const run = vi.fn();
  expect(await execute(tool("a", run), {}, { signal: AbortSignal.abort() })).toMatchObject({ status: "cancelled" });
  expect(run).not.toHaveBeenCalled();
});

test("the time-out stands still while a person is asked, and then goes on", async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { ask, cards } = fakeTurn();
  const asking = tool(
    "a",
    (_input, context) => context.ask({ questions: [{ text: "Sure?" }] }).then(() => new Promise(() => {})),
    { timeoutMs: 1000 },
  );
  const done = vi.fn();
  execute(asking, {}, { ask }).then(done);
  await vi.advanceTimersByTimeAsync(300_000);
  cards[0].settle({ status: "declined" });
  await vi.advanceTimersByTimeAsync(999);
  expect(done).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(done).toHaveBeenCalledWith(expect.objectContaining({ fault: "timeout" }));
});

test("a secret answer reaches the model, and nothing that people see", async () => {
  const ask = async () => ({ status: "submitted", answers: [{ questionId: "q1", text: 'hunter"2' }] });
  const progress = vi.fn();
  const login = tool("login", async (_input, context) => {
    const { answers } = await context.ask({ questions: [{ text: "Password?", secret: true }] });
    context.progress(`Trying ${answers[0].text}`);
    return { plain: answers[0].labels[0], nested: JSON.stringify(answers[0].labels) };
  });
  const { text, result } = await execute(login, {}, { ask, progress });
  expect(JSON.parse(text).plain).toBe('hunter"2');
  expect(result.content).toEqual({ plain: "[secret]", nested: '["[secret]"]' });
  expect(progress.mock.calls).toEqual([["Trying [secret]"]]);
});

test("a card that the tool did not wait for is withdrawn when the call ends", async () => {
  const { ask, cards } = fakeTurn();
  await execute(
    tool("a", (_input, context) => void context.ask({ questions: [{ text: "Sure?" }] })),
    {},
    { ask },
  );
  expect(await cards[0].outcome).toEqual({ status: "cancelled" });
});

test("middleware wraps the run, the first outermost", async () => {
  const middleware = ["a", "b"].map((name) => async (_call, next) => `${name}(${await next()})`);
  expect(
    (
      await execute(
        tool("t", () => "run"),
        {},
        { middleware },
      )
    ).text,
  ).toBe("a(b(run))");
});
