import { setImmediate } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { completeHooks } from "../../../../drivers/loop/kernel/index.ts";
import { calls, collect, only, results, rig, SAFE, sandbox } from "./support.ts";

const boom = () => {
  throw new Error("boom");
};

test("a cycle thinks, acts and thinks again, and every event names its agent", async () => {
  const usage = { inputTokens: 3, outputTokens: 1 };
  const { kernel, prompts } = await rig([{ ...calls("x"), text: "Looking.", usage }]);
  const events = await collect(kernel.run("hi"));
  expect(events.map((event) => event.state ?? event.type).join(" ")).toBe(
    "thinking usage text acting tool_call ruling tool_result thinking text done",
  );
  expect(new Set(events.map(({ agentId }) => agentId))).toEqual(new Set(["a1"]));
  expect(prompts[1].messages.at(-1)).toEqual({ role: "tool", callId: "id-x", name: "x", status: "ok", text: "ran x" });
});

test("the eight hooks run in order", async () => {
  const log: string[] = [];
  const hooks = Object.fromEntries(Object.keys(completeHooks({})).map((name) => [name, () => log.push(name)]));
  const { kernel } = await rig([calls("x")], { hooks });
  await collect(kernel.run("hi"));
  expect(log.splice(0).join(" ")).toBe(
    "beforeCycle beforeThink afterThink beforeAct afterAct beforeThink afterThink afterCycle onCycleEnd",
  );
  await kernel.replace("thinker", { think: boom });
  await collect(kernel.run("hi"));
  expect(log.join(" ")).toBe("beforeCycle beforeThink onError onCycleEnd");
});

test("each prompt has the bounds, the reflection, fresh memories and trimmed tracks", async () => {
  const bounds = vi.fn(() => "read-only");
  const remember = vi.fn();
  const { kernel, prompts } = await rig([calls("x")], {
    sandbox: sandbox({ bounds }),
    memory: { recall: ({ round }) => [`memory ${round}`], remember },
    hooks: completeHooks({
      beforeCycle: (start) => void Object.assign(start, { reflection: `mind ${start.bounds}` }),
      beforeThink: ({ context, round }) => void context.push(`note ${round}`),
    }),
    budget: { maxTokens: 1, trimContext: (all, max) => all.slice(-max), trimMessages: (all, max) => all.slice(-max) },
  });
  await collect(kernel.run("hi"));
  const shared = { bounds: "read-only", reflection: "mind read-only" };
  expect(prompts).toMatchObject([
    { ...shared, memories: ["memory 1"], context: ["note 1"], messages: [{ role: "user" }] },
    { ...shared, memories: ["memory 2"], context: ["note 2"], messages: [{ role: "tool" }] },
  ]);
  expect(bounds).toHaveBeenCalledOnce();
  expect(remember.mock.calls).toMatchObject([[{ outcome: "done", rounds: 2, text: "done", messages: { length: 4 } }]]);
});

describe("the outcome is reported once", () => {
  test.each([
    ["done", [], {}],
    ["suspended", [calls("ask")], {}],
    ["max_rounds", Array(8).fill(calls("x")), {}],
    ["error", [], { thinker: { think: boom } }],
    ["error", [], { memory: { recall: () => [], remember: boom } }],
  ])("as %s", async (outcome, thoughts, ports) => {
    const { kernel, outcomes } = await rig(thoughts, ports);
    await collect(kernel.run("hi"));
    expect(outcomes).toEqual([outcome]);
  });

  test("wherever the consumer leaves, and no tool runs after that", async () => {
    const all = await collect((await rig([calls("x", "y")])).kernel.run("hi"));
    for (let seen = 1; seen <= all.length; seen += 1) {
      const { kernel, outcomes, ran } = await rig([calls("x", "y")]);
      const cycle = kernel.run("hi");
      for (let step = 0; step < seen; step += 1) await cycle.next();
      await cycle.return();
      expect(outcomes).toEqual([seen === all.length ? "done" : "aborted"]);
      expect(ran).toEqual(only(all.slice(0, seen), "tool_result").map(({ result }) => result.name));
    }
  });

  test("as aborted by a signal, with every call answered", async () => {
    const controller = new AbortController();
    const act = vi.fn((_call, signal) => {
      controller.abort();
      signal.throwIfAborted();
    });
    const { kernel, outcomes } = await rig([calls("x", "y")], { effector: { traits: SAFE, act } }, { toolRetries: 3 });
    const cycle = kernel.run("hi", controller);
    await collect(cycle);
    expect([outcomes, act.mock.calls.length]).toEqual([["aborted"], 1]);
    expect(cycle.messages.slice(2)).toMatchObject([{ status: "cancelled" }, { status: "cancelled" }]);
  });

  test("even if the last hooks throw", async () => {
    const onCycleEnd = vi.fn(boom);
    const { kernel } = await rig([], { hooks: completeHooks({ onCycleEnd }) });
    expect((await collect(kernel.run("hi"))).at(-1)).toMatchObject({ type: "done" });
    expect(onCycleEnd).toHaveBeenCalledOnce();
  });
});

test("past the round limit, a new step goes on from the messages", async () => {
  const { kernel, ran, prompts } = await rig([calls("x"), calls("y")], {}, { maxRounds: 2 });
  const first = kernel.run("hi");
  expect((await collect(first)).at(-1)).toMatchObject({ error: { code: "max_rounds" } });
  expect((await collect(kernel.run(first.messages))).at(-1)).toMatchObject({ type: "done" });
  expect(ran).toEqual(["x", "y"]);
  expect(prompts[2].messages).toHaveLength(5);
});

describe("thinking", () => {
  test("streams, and is closed when the consumer leaves", async () => {
    const closed = vi.fn();
    async function* think() {
      try {
        for (;;) yield { kind: "text", text: "la" };
      } finally {
        closed();
      }
    }
    const { kernel } = await rig([], { thinker: { think } });
    for await (const event of kernel.run("hi")) if (event.type === "delta") break;
    expect(closed).toHaveBeenCalledOnce();
  });

  test("is retried afresh in each round, up to the limit", async () => {
    const think = vi.fn(boom).mockImplementationOnce(boom).mockReturnValueOnce(calls("x"));
    const { kernel } = await rig([], { thinker: { think } }, { thinkRetries: 2 });
    const events = await collect(kernel.run("hi"));
    expect(only(events, "retry").map(({ attempt }) => attempt)).toEqual([1, 1, 2]);
    expect(events.at(-1)).toMatchObject({ error: { message: "boom" } });
  });

  test("is not retried after a final error, and an abort ends its back-off", async () => {
    const final = await rig([], { thinker: { think: boom, retryDelay: () => undefined } }, { thinkRetries: 2 });
    expect(only(await collect(final.kernel.run("hi")), "retry")).toEqual([]);

    const slow = await rig([], { thinker: { think: boom, retryDelay: () => 3_600_000 } }, { thinkRetries: 2 });
    await collect(slow.kernel.run("hi", { signal: AbortSignal.timeout(5) }));
    expect(slow.outcomes).toEqual(["aborted"]);
  });
});

describe("acting", () => {
  test("only a repeatable call that throws is retried, and each failure is feedback", async () => {
    const tries: string[] = [];
    const effector = {
      traits: ({ name }) => ({ parallel: false, repeatable: name !== "unsafe" }),
      act: ({ name }) => tries.push(name) && (name === "refuses" ? { text: "no", isError: true } : boom()),
    };
    const { kernel, outcomes } = await rig([calls("safe", "unsafe", "refuses")], { effector }, { toolRetries: 2 });
    expect(results(await collect(kernel.run("hi")))).toEqual([
      "safe failed: boom",
      "unsafe failed: boom",
      "refuses error: no",
    ]);
    expect([tries, outcomes]).toEqual([["safe", "safe", "safe", "unsafe", "refuses"], ["done"]]);
  });

  test("a call that hangs is timed out and told so", async () => {
    const act = vi.fn(() => new Promise(() => {}));
    const { kernel } = await rig([calls("x")], { effector: { traits: SAFE, act } }, { toolTimeoutMs: 5 });
    expect(results(await collect(kernel.run("hi")))).toEqual(["x failed: The tool did not finish within 5 ms."]);
    expect(act.mock.calls[0][1].aborted).toBe(true);
  });

  test.each([
    [1, [1, 1, 1, 1, 1]],
    [2, [1, 2, 2, 1, 1]],
    [Infinity, [1, 2, 3, 1, 1]],
  ])("with maxParallel %d, a serial call runs alone and results keep their order", async (maxParallel, expected) => {
    const overlaps: number[] = [];
    let running = 0;
    const effector = {
      traits: ({ name }) => ({ parallel: name !== "write", repeatable: false }),
      async act({ name }) {
        overlaps.push(++running);
        for (let turns = name === "slow" ? 5 : 1; turns > 0; turns -= 1) await setImmediate();
        running -= 1;
        return { text: "" };
      },
    };
    const names = ["slow", "b", "c", "write", "d"];
    const { kernel } = await rig([calls(...names)], { effector }, { maxParallel });
    expect(only(await collect(kernel.run("hi")), "tool_result").map(({ result }) => result.name)).toEqual(names);
    expect(overlaps).toEqual(expected);
  });
});

describe("rulings", () => {
  test.each([
    ["a denial", () => ({ verdict: "deny", reason: "not here" }), "not here"],
    ["an unknown verdict", () => ({ verdict: "yes" }), "The sandbox gave no verdict."],
    ["nothing", () => undefined, "The sandbox could not rule."],
    ["a throw", boom, "The sandbox could not rule."],
  ])("%s keeps a call from running and text from being heard", async (_name, ruling, reason) => {
    const onCall = await rig([calls("x")], { sandbox: sandbox({ ruleOnCall: ruling }) });
    const events = await collect(onCall.kernel.run("hi"));
    expect(only(events, "ruling")).toMatchObject([{ verdict: "deny", by: "sandbox", call: { name: "x" }, reason }]);
    expect([results(events), onCall.ran, onCall.outcomes]).toEqual([[`x denied: [denied: ${reason}]`], [], ["done"]]);

    const ruleOnText = (text) => (text === "leak" ? ruling() : { verdict: "allow" });
    const onText = await rig([{ ...calls("x"), text: "leak" }], { sandbox: sandbox({ ruleOnText }) });
    const heard = await collect(onText.kernel.run("hi"));
    expect(JSON.stringify(heard)).not.toContain("leak");
    expect(only(heard, "ruling").map(({ verdict }) => verdict)).toEqual(["deny", "allow"]);
    expect([onText.ran, onText.prompts[1].messages.at(-1).text]).toEqual([[], expect.stringContaining(reason)]);
  });

  test("deltas are held back only where a guard rules on text", async () => {
    async function* think() {
      yield { kind: "text", text: "Hi" };
      return { text: "Hi" };
    }
    const { kernel } = await rig([], { thinker: { think } });
    expect(only(await collect(kernel.run("hi")), "delta")).toHaveLength(1);
    await kernel.replace("sandbox", sandbox({ ruleOnText: () => ({ verdict: "allow" }) }));
    const guarded = await collect(kernel.run("hi"));
    expect(guarded.map(({ type }) => type)).toEqual(["port_replaced", "state", "ruling", "text", "done"]);
  });
});
