import { readdir, readFile } from "node:fs/promises";
import { describe, expect, test, vi } from "vitest";
import {
  drawWiring,
  fallbackEffector,
  fallbackThinker,
  inspectWiring,
  Kernel,
  PORT_ORDER,
  stackGuards,
} from "../../../../drivers/loop/kernel/index.ts";
import { asksAbout, calls, collect, LIMITS, only, results, rig, SAFE, sandbox, scriptedPorts } from "./support.ts";

const assemble = (ports, limits = LIMITS) => Kernel.assemble({ id: "a1", ports, limits });
const fail = (message: string) => () => {
  throw new Error(message);
};

test("the kernel imports nothing from outside its folder", async () => {
  const folder = new URL("../../../../drivers/loop/kernel/", import.meta.url);
  const sources = await Promise.all((await readdir(folder)).map((name) => readFile(new URL(name, folder), "utf8")));
  const imports = [...sources.join("\n").matchAll(/(?:from |import\(|^import )"(.+?)"/gm)].map(([, path]) => path);
  expect(imports.length).toBeGreaterThan(20);
  expect(imports.filter((path) => !/^\.\/[\w-]+\.ts$/.test(path))).toEqual([]);
});

describe("assembly", () => {
  test.each(PORT_ORDER)("needs the %s", async (name) => {
    await expect(assemble({ ...scriptedPorts().ports, [name]: undefined })).rejects.toThrow(`${name} is missing`);
  });

  test("reports every problem at once, and boots nothing", async () => {
    const { ports } = scriptedPorts();
    const boot = vi.fn();
    const broken = {
      ...ports,
      thinker: undefined,
      memory: { ...ports.memory, boot },
      hooks: { ...ports.hooks, onError: undefined },
      sandbox: { ruleOnCall: ports.sandbox.ruleOnCall },
      budget: { maxTokens: 0, trimContext: ports.budget.trimContext },
    };
    const error = await assemble(broken, { ...LIMITS, maxRounds: 0, toolTimeoutMs: 2 ** 31 }).catch((error) => error);
    expect(error.code).toBe("invalid_wiring");
    const names =
      "thinker hooks.onError sandbox.bounds sandbox.ruleOnText budget.trimMessages budget.maxTokens maxRounds toolTimeoutMs";
    for (const name of names.split(" ")) expect(error.message).toContain(name);
    expect(boot).not.toHaveBeenCalled();
  });

  function booting(failing?: string) {
    const log: string[] = [];
    const { ports } = scriptedPorts([], { closer: { close: () => void log.push("closed") } });
    for (const [name, port] of Object.entries(ports))
      port.boot = name === failing ? fail("no key") : () => log.push(name);
    return { ports, log };
  }

  test("boots the ports in the order of their use", async () => {
    const { ports, log } = booting();
    await assemble(ports);
    expect(log).toEqual(["sandbox", "hooks", "memory", "budget", "thinker", "effector", "closer"]);
  });

  test("boots an object that fills two ports once", async () => {
    const { ports } = scriptedPorts();
    const both = { ...ports.thinker, ...ports.effector, boot: vi.fn() };
    await assemble({ ...ports, thinker: both, effector: both });
    expect(both.boot).toHaveBeenCalledOnce();
  });

  test("stops at a failed boot, and calls the closer", async () => {
    const { ports, log } = booting("memory");
    await expect(assemble(ports)).rejects.toMatchObject({ code: "boot_failed", cause: { message: "no key" } });
    expect(log).toEqual(["sandbox", "hooks", "closed"]);
  });

  test("closes once, and then takes no work", async () => {
    const close = vi.fn();
    const { kernel } = await rig([], { closer: { close } });
    await Promise.all([kernel.close(), kernel[Symbol.asyncDispose]()]);
    expect(close).toHaveBeenCalledOnce();
    expect(() => kernel.run("hi")).toThrow("is closed");
  });

  test("makes independent kernels from one blueprint", async () => {
    const { kernel, blueprint } = await rig();
    const other = await Kernel.assemble({ ...blueprint, id: "a2" });
    kernel.pause();
    kernel.updateLimits({ maxRounds: 1 });
    expect((await collect(other.run("hi"))).at(-1)).toEqual({ type: "done", text: "done", agentId: "a2" });
    expect(other.limits.maxRounds).toBe(8);
  });
});

describe("swapping", () => {
  test("a port is booted, used from the next cycle on, and audited there once", async () => {
    const { kernel } = await rig([calls("x")]);
    const thinker = { boot: vi.fn(), think: () => ({ text: "new" }) };
    const running = kernel.run("hi");
    await running.next();
    await kernel.replace("thinker", thinker);
    expect(thinker.boot).toHaveBeenCalledOnce();
    expect((await collect(running)).at(-1)).toMatchObject({ text: "done" });

    const next = await collect(kernel.run("hi"));
    expect([next[0], next.at(-1)]).toMatchObject([{ type: "port_replaced", port: "thinker" }, { text: "new" }]);
    expect(only(await collect(kernel.run("hi")), "port_replaced")).toEqual([]);
  });

  test("an incomplete port, a failed boot or the closer changes nothing", async () => {
    const { kernel } = await rig();
    await expect(kernel.replace("memory", { recall: () => [] })).rejects.toThrow("memory.remember");
    await expect(kernel.replace("closer", { close() {} })).rejects.toThrow("cannot be swapped");
    await expect(kernel.replace("thinker", { boot: fail("x"), think: fail("y") })).rejects.toThrow("failed to boot");
    expect((await collect(kernel.run("hi"))).map(({ type }) => type)).toEqual(["state", "text", "done"]);
  });

  test("limits are checked, audited and obeyed", async () => {
    const { kernel } = await rig([calls("x")]);
    expect(() => kernel.updateLimits({ maxParallel: 0 })).toThrow("maxParallel");
    kernel.updateLimits({ maxRounds: 1 });
    const events = await collect(kernel.run("hi"));
    expect(events[0]).toMatchObject({ type: "limits_changed", before: { maxRounds: 8 }, after: { maxRounds: 1 } });
    expect(events.at(-1)).toMatchObject({ error: { code: "max_rounds" } });
    expect(kernel.limits).toEqual({ ...LIMITS, maxRounds: 1 });
  });
});

test("the wiring is a graph, as JSON and as a diagram, that shows what is missing", async () => {
  const { kernel, ports } = await rig();
  expect(JSON.parse(JSON.stringify(kernel.wiring))).toMatchObject({
    problems: [],
    nodes: expect.arrayContaining(["prompt"]),
  });
  expect(drawWiring(kernel.wiring)).toContain("prompt -->|thinker.think| thought");

  const partial = inspectWiring({ ...ports, thinker: undefined });
  expect(partial.problems).toEqual(["thinker is missing"]);
  expect(drawWiring(partial)).toContain("prompt -.->|thinker.think| thought");
});

describe("several behind one port", () => {
  test("of stacked guards, a denial beats an ask, which beats the rest", async () => {
    const denies = sandbox({
      bounds: () => "no b",
      ruleOnCall: ({ name }) => ({ verdict: name === "b" ? "deny" : "allow" }),
      ruleOnText: () => ({ verdict: "deny" }),
    });
    const stack = stackGuards({ ...asksAbout("a", "b"), bounds: () => "ask a" }, denies);
    const verdicts = ["a", "b", "c"].map(async (name) => (await stack.ruleOnCall({ name })).verdict);
    expect(await Promise.all(verdicts)).toEqual(["ask", "deny", "allow"]);
    expect(await stack.ruleOnText("hi")).toEqual({ verdict: "deny" });
    expect(stack.bounds()).toBe("ask a\nno b");
    expect(stackGuards(sandbox(), sandbox()).ruleOnText).toBeNull();
    expect(() => stackGuards()).toThrow("at least one");
  });

  test("thinkers and effectors fall back in order, and all are booted", async () => {
    const boot = vi.fn();
    const { ports } = scriptedPorts([calls("x")]);
    const { kernel } = await rig([], {
      thinker: fallbackThinker({ boot, think: fail("down") }, { ...ports.thinker, boot }),
      effector: fallbackEffector({ boot, traits: SAFE, act: fail("down") }, ports.effector),
    });
    expect(results(await collect(kernel.run("hi")))).toEqual(["x ok: ran x"]);
    expect(boot).toHaveBeenCalledTimes(3);
  });

  test("a thinker that has begun to speak is not replaced", async () => {
    async function* think() {
      yield { kind: "text", text: "Hel" };
      throw new Error("cut");
    }
    const { kernel } = await rig([], { thinker: fallbackThinker({ think }, { think: () => ({ text: "other" }) }) });
    expect((await collect(kernel.run("hi"))).slice(1)).toMatchObject([{ text: "Hel" }, { error: { message: "cut" } }]);
  });
});
