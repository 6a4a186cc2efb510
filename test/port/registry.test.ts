import { expect, test } from "vitest";
import { Registry } from "../../src/port/registry.ts";

const driver = (runtime, rest = {}) => ({ runtime, title: runtime, caps: {}, prompt: async () => ({}), ...rest });

test("finds drivers in their order, and the interface behind a capability", () => {
  const fork = { fork: async () => ({}) };
  const registry = new Registry([driver("b", { fork }), driver("a")]);
  expect(registry.all().map(({ runtime }) => runtime)).toEqual(["b", "a"]);
  expect(registry.find("b", "fork")).toBe(fork);
  expect(registry.find("a", "fork")).toBeUndefined();
  expect(() => registry.require("a", "fork")).toThrow(expect.objectContaining({ code: "unsupported" }));
  expect(() => registry.driver("c")).toThrow('There is no runtime "c". Choose one of: b, a.');
});

test("refuses all the declarations that cannot hold in one error", () => {
  const drivers = [
    driver(" "),
    driver("twice"),
    driver("twice"),
    driver("cli", { caps: { dependency: { id: "cli", command: "" } } }),
    driver("anchor", { caps: { forkLatestOnly: true } }),
    driver("reads", { caps: { readCommandsRequireIdle: true } }),
    driver("goals", { goals: {} }),
    driver("menu", { modes: { menu: { modes: [], defaultId: "x" } } }),
    driver("fine", { caps: { forkNeedsRuntime: true } }),
  ];
  expect(() => new Registry(drivers)).toThrow(/" ".*"twice".*"cli".*"anchor".*"reads".*"goals".*"menu"[^"]*$/);
});
