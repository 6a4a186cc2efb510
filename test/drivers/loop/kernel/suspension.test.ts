import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  decodeEvent,
  encodeEvent,
  Kernel,
  KernelError,
  parseSnapshot,
  remainingCalls,
  waitsOf,
} from "../../../../drivers/loop/kernel/index.ts";
import { asksAbout, calls, collect, only, results, rig, sandbox, snapshotOf } from "./support.ts";

const names = (list) => list.map(({ name }) => name);
const yes = (name: string) => ({ id: `id-${name}`, approve: true });

test("a tool's question suspends, and the reply is its result, in another kernel and at no cost in rounds", async () => {
  const { kernel, blueprint, ran } = await rig([calls("a", "ask", "b")], {}, { maxRounds: 2 });
  const events = await collect(kernel.run("hi"));
  expect(events.slice(-2)).toMatchObject([{ state: "waiting" }, { waits: [{ kind: "question", question: "Which?" }] }]);
  const snapshot = parseSnapshot(JSON.stringify(snapshotOf(events)));
  expect(names(remainingCalls(snapshot))).toEqual(["b"]);

  const resumed = await collect((await Kernel.assemble(blueprint)).resume(snapshot, [{ id: "id-ask", text: "blue" }]));
  expect(results(resumed)).toEqual(["ask ok: blue", "b ok: ran b"]);
  expect([ran, resumed.at(-1).type]).toEqual([["a", "ask", "b"], "done"]);
});

describe("an ask before a call", () => {
  test.each([
    [{ approve: true }, "allow", "x ok: ran x"],
    [{ approve: false }, "deny", "x denied: [denied: declined]"],
    [{ approve: false, reason: "not today" }, "deny", "x denied: [denied: not today]"],
  ])("is closed by the reply %j, without a second ruling", async (reply, verdict, result) => {
    const { kernel, ran } = await rig([calls("x")], { sandbox: asksAbout("x") });
    const asked = await collect(kernel.run("hi"));
    expect([ran, asked.at(-1).waits]).toMatchObject([[], [{ kind: "approval", question: "x?" }]]);
    const resumed = await collect(kernel.resume(snapshotOf(asked), [{ id: "id-x", ...reply }]));
    expect(only(resumed, "ruling")).toMatchObject([{ by: "reply", verdict, call: { name: "x" } }]);
    expect(results(resumed)).toEqual([result]);
  });

  test("in an atomic round holds every call, and one refusal stops them all", async () => {
    const { kernel, ran } = await rig([calls("a", "x", "y")], { sandbox: asksAbout("x", "y") }, { atomicRounds: true });
    const snapshot = snapshotOf(await collect(kernel.run("hi")));
    await collect(kernel.resume(snapshot, [yes("x"), { id: "id-y", approve: false }]));
    expect(ran).toEqual([]);
    await collect(kernel.resume(snapshot, [yes("x"), yes("y")]));
    expect(ran).toEqual(["a", "x", "y"]);
  });

  test.each([
    ["missing", [yes("x")]],
    ["doubled", [yes("x"), yes("x")]],
    ["swapped", [yes("y"), yes("x")]],
    ["surplus", [yes("x"), yes("y"), yes("z")]],
    ["of the wrong kind", [yes("x"), { id: "id-y", text: "yes" }]],
    ["not a boolean", [yes("x"), { id: "id-y", approve: "false" }]],
  ])("refuses replies that are %s", async (_name, replies) => {
    const { kernel } = await rig([calls("x", "y")], { sandbox: asksAbout("x", "y") }, { atomicRounds: true });
    const snapshot = snapshotOf(await collect(kernel.run("hi")));
    expect(() => kernel.resume(snapshot, replies)).toThrow(expect.objectContaining({ code: "invalid_replies" }));
  });
});

test("an ask before text withholds the draft, which is then said as it was, or dropped", async () => {
  const ruleOnText = (text) => ({ verdict: text === "draft" ? "ask" : "allow", reason: "Send?" });
  const { kernel, prompts } = await rig([{ text: "draft" }], { sandbox: sandbox({ ruleOnText }) });
  const asked = await collect(kernel.run("hi"));
  expect(only(asked, "text")).toEqual([]);
  expect(asked.at(-1).waits).toEqual([{ kind: "text", id: "text", question: "Send?", draft: "draft" }]);

  const said = await collect(kernel.resume(snapshotOf(asked), [{ id: "text", approve: true }]));
  expect([said.at(-1).text, prompts.length]).toEqual(["draft", 1]);
  const dropped = await collect(kernel.resume(snapshotOf(asked), [{ id: "text", approve: false }]));
  expect(only(dropped, "text")).toMatchObject([{ text: "done" }]);
});

describe("a pause", () => {
  test("takes effect before the next tool, which a resume runs first", async () => {
    const { kernel, ran } = await rig([calls("a", "b")]);
    const events = [];
    for await (const event of kernel.run("hi")) if (events.push(event) && event.type === "tool_call") kernel.pause();
    expect([ran, names(remainingCalls(snapshotOf(events))), events.at(-2).state]).toEqual([["a"], ["b"], "paused"]);

    kernel.pause();
    expect((await collect(kernel.resume(snapshotOf(events), []))).at(-1).type).toBe("done");
    expect(ran).toEqual(["a", "b"]);
  });

  test("takes effect before a think, unless it is taken back", async () => {
    const { kernel, prompts } = await rig();
    kernel.pause();
    expect(remainingCalls(snapshotOf(await collect(kernel.run("hi"))))).toEqual([]);
    expect(prompts).toEqual([]);
    kernel.pause();
    kernel.unpause();
    expect((await collect(kernel.run("hi"))).at(-1).type).toBe("done");
  });
});

test.each(["{", "null", '{"version":2}', '{"version":1,"round":1,"context":[],"messages":[],"slots":[{}]}'])(
  "the snapshot %s is refused",
  (json) => expect(() => parseSnapshot(json)).toThrow(expect.objectContaining({ code: "invalid_snapshot" })),
);

test("however a cycle is suspended, each call runs once and the results keep their order", async () => {
  const kinds = fc.array(fc.constantFrom("free", "gated", "ask"), { minLength: 1, maxLength: 6 });
  const limits = fc.record({ atomicRounds: fc.boolean(), maxParallel: fc.integer({ min: 1, max: 4 }) });
  const property = fc.asyncProperty(kinds, limits, fc.nat(12), async (kinds, limits, pauseAt) => {
    const all = kinds.map((kind, index) => `${kind}${index}`);
    const gated = asksAbout(...all.filter((name) => name.startsWith("gated")));
    const { kernel, ran } = await rig([calls(...all)], { sandbox: gated }, limits);
    const events = [];
    for (let cycle = kernel.run("hi"); ; ) {
      for await (const event of cycle) if (events.push(event) === pauseAt) kernel.pause();
      if (events.at(-1).type === "done") break;
      const snapshot = parseSnapshot(JSON.stringify(snapshotOf(events)));
      const replies = waitsOf(snapshot).map(({ id, kind }) =>
        kind === "question" ? { id, text: "" } : { id, approve: true },
      );
      cycle = kernel.resume(snapshot, replies);
    }
    expect(ran.toSorted()).toEqual(all.toSorted());
    expect(only(events, "tool_result").map(({ result }) => result.name)).toEqual(all);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

describe("the journal", () => {
  const roundTrip = (event) => decodeEvent(encodeEvent({ agentId: "a1", ...event }));

  test("carries a whole cycle, and a snapshot that can be resumed", async () => {
    const { kernel } = await rig([{ ...calls("a", "ask"), text: "Hm." }]);
    const events = await collect(kernel.run("hi"));
    const read = events.map(encodeEvent).map(decodeEvent);
    expect(read).toEqual(events);
    expect(JSON.parse(encodeEvent(events[0]))).toMatchObject({ version: 1, agentId: "a1", state: "thinking" });
    expect((await collect(kernel.resume(snapshotOf(read), [{ id: "id-ask", text: "" }]))).at(-1).type).toBe("done");
  });

  test("restores the kernel's errors, and names what it drops", () => {
    const own = roundTrip({ type: "error", error: new KernelError("max_rounds", "Too many.") });
    expect(own.error).toBeInstanceOf(KernelError);
    expect([own.error.code, own.dropped]).toEqual(["max_rounds", undefined]);
    expect(roundTrip({ type: "error", error: new TypeError("x", { cause: 1 }) })).toMatchObject({
      error: { message: "x" },
      dropped: ["error.class", "error.cause"],
    });

    const input = { kept: [1], big: 1n, run() {}, at: new Date() };
    const { call, dropped } = roundTrip({
      type: "tool_call",
      call: { id: "1", name: "a", input: Object.assign(input, { self: input }) },
    });
    expect(call.input).toEqual({ kept: [1] });
    expect(dropped).toEqual(["big", "run", "at", "self"].map((key) => `call.input.${key}`));
  });

  test("refuses a name or a version that it does not know", () => {
    expect(() => roundTrip({ type: "dream" })).toThrow("no valid type");
    expect(() => roundTrip({ type: "ruling", verdict: "maybe" })).toThrow("no valid verdict");
    expect(() => decodeEvent('{"version":1,"agentId":"a","type":"state","state":"x"}')).toThrow("no valid state");
    expect(() => decodeEvent('{"version":2}')).toThrow("version 1, got 2");
  });
});
