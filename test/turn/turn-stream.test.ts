import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { deferred } from "../../src/port/deferred.ts";
import { DEFAULT_OUTPUT_LIMIT } from "../../src/turn/output-limit.ts";
import { transcriptOf } from "../../src/turn/transcript.ts";
import { TurnStream } from "../../src/turn/turn-stream.ts";

const words = fc.string({ maxLength: 4 });
const call = { toolCallId: fc.constantFrom("a", "b", "c"), toolName: fc.constant("exec") };
const of = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const events = fc.oneof(
  { arbitrary: of("text_delta", { delta: words }), weight: 5 },
  { arbitrary: of("reasoning_delta", { delta: words }), weight: 3 },
  of("text_end"),
  of("reasoning_end"),
  of("text_retracted", { text: words }),
  of("tool_call_start", { ...call, input: words }),
  of("tool_call_progress", { ...call, progress: words }),
  of("tool_call_end", { ...call, status: fc.constantFrom("completed", "failed"), result: words }),
  of("steer_accepted", { steerId: fc.constantFrom("s1", "s2"), text: words }),
  of("command_output", { command: fc.constant("status"), delta: words }),
);

/** Emits each event, letting the consumer catch up where the script says so. */
async function play(script) {
  const delivered = [];
  const deliver = async (batch) => {
    await setImmediate();
    delivered.push(...batch);
  };
  const stream = new TurnStream({ deliver, limit: DEFAULT_OUTPUT_LIMIT });
  for (const [event, pause] of script) {
    stream.emit(event);
    if (pause) await setImmediate();
  }
  for (const end of stream.ledger.closingEvents("interrupted")) stream.emit(end);
  await stream.finish();
  return { stream, delivered };
}

const scripts = fc.array(fc.tuple(events, fc.boolean()), { maxLength: 40, size: "max" });

test("the live stream and the transcript agree, however the consumer lags", async () => {
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => {
      const { stream, delivered } = await play(script);
      expect(transcriptOf(delivered)).toEqual(stream.transcript.messages());
      const text = (list) => list.map((event) => (event.type === "text_delta" ? event.delta : "")).join("");
      expect(text(delivered)).toBe(text(script.map(([event]) => event)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("each call starts once and then ends once, whatever the driver sends", async () => {
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => {
      const { delivered } = await play(script);
      for (const id of new Set(delivered.flatMap((event) => event.toolCallId ?? []))) {
        const types = delivered.filter((event) => event.toolCallId === id).map(({ type }) => type);
        expect(types[0]).toBe("tool_call_start");
        expect(types.filter((type) => type !== "tool_call_progress")).toEqual(["tool_call_start", "tool_call_end"]);
      }
    }),
    { seed: 2, numRuns: 200 },
  );
});

test("behind a stalled consumer, deltas fold and snapshots replace each other", async () => {
  const stall = deferred();
  const batches = [];
  const deliver = (batch) => {
    batches.push(batch);
    return stall.promise;
  };
  const stream = new TurnStream({ deliver, limit: DEFAULT_OUTPUT_LIMIT });
  stream.emit({ type: "reasoning_delta", delta: "first" });
  await setImmediate();
  for (let index = 0; index < 100_000; index += 1) stream.emit({ type: "text_delta", delta: "x" });
  for (const text of ["old", "new"]) stream.emit({ type: "plan_update", steps: [{ text, status: "pending" }] });
  stall.resolve();
  await stream.finish();
  stream.emit({ type: "text_delta", delta: "too late" });
  await stream.finish();

  expect(batches).toEqual([
    [{ type: "reasoning_delta", delta: "first" }],
    [
      { type: "text_delta", delta: "x".repeat(100_000) },
      { type: "plan_update", steps: [{ text: "new", status: "pending" }] },
    ],
  ]);
});

test("the first delta goes at once, and those behind it wait for the pace or for another kind of event", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const batches = [];
  const deliver = async (batch) => void batches.push(batch.map(({ delta }) => delta).join("|"));
  const stream = new TurnStream({ deliver, limit: DEFAULT_OUTPUT_LIMIT });
  const emit = async (type, ...deltas) => {
    for (const delta of deltas) await setImmediate(stream.emit({ type, delta }));
  };
  await emit("reasoning_delta", "a", "b", "c");
  expect(batches).toEqual(["a"]);
  await vi.runOnlyPendingTimersAsync();
  await emit("reasoning_delta", "d");
  expect(batches).toEqual(["a", "bc"]);
  await emit("text_delta", "e", "f");
  expect(batches).toEqual(["a", "bc", "d|e"]);
  await stream.finish();
  expect(batches).toEqual(["a", "bc", "d|e", "f"]);
});

test("a call's output is bounded, streamed or final", async () => {
  const ids = { toolCallId: "a", toolName: "exec" };
  const flood = Array(50).fill([{ type: "tool_call_progress", ...ids, progress: "x".repeat(1e6) }, true]);
  const end = { type: "tool_call_end", ...ids, status: "completed", result: { stdout: "x".repeat(1e7) } };
  const { delivered } = await play([[{ type: "tool_call_start", ...ids, input: {} }], ...flood, [end]]);
  expect(JSON.stringify(delivered).length).toBeLessThan(1.1 * 2 ** 20);
  expect(delivered.at(-2).progress).toContain("further output is not streamed");
});
