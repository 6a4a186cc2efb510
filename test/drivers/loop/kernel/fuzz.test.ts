import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import {
  decodeEvent,
  encodeEvent,
  KernelError,
  parseSnapshot,
  waitsOf,
} from "../../../../drivers/loop/kernel/index.ts";
import { asksAbout, calls, collect, rig, sandbox, snapshotOf } from "./support.ts";

const SEEDED = { seed: 1, numRuns: 1500 };
const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, null, "constructor", { toString: 1 }));

/** The events of cycles that end in each kind of suspension, and in an error. */
const events = [];
const snapshots = [];

beforeAll(async () => {
  const thought = { ...calls("free", "ask", "gated", "last"), text: "Hm.", usage: { inputTokens: 1, outputTokens: 2 } };
  const guards = [asksAbout("gated"), sandbox({ ruleOnText: () => ({ verdict: "ask" }) })];
  for (const guard of guards) {
    const { kernel } = await rig([calls("first"), thought], { sandbox: guard }, { maxParallel: 4 });
    events.push(...(await collect(kernel.run("hi"))));
    snapshots.push(snapshotOf(events));
  }
  events.push(...(await collect((await rig([calls("a")], {}, { maxRounds: 1 })).kernel.run("hi"))));
});

/** One of the lines, cut short or with one of its values replaced. */
function damaged(lines: string[]) {
  const replaced = fc.tuple(fc.constantFrom(...lines), fc.nat(), junk).map(([line, pick, replacement]) => {
    let count = 0;
    JSON.parse(line, () => void ++count);
    let index = 0;
    return JSON.stringify(JSON.parse(line, (_, value) => (index++ === pick % count ? replacement : value))) ?? "";
  });
  const cut = fc.tuple(fc.constantFrom(...lines), fc.nat()).map(([line, pick]) => line.slice(0, pick % line.length));
  return fc.oneof({ arbitrary: replaced, weight: 9 }, cut);
}

/** Returns nothing if `read` refuses the line, which it must do with its own error. */
function attempt(read, line: string, code: string) {
  try {
    return read(line);
  } catch (error) {
    expect([error instanceof KernelError, error.code]).toEqual([true, code]);
  }
}

test("a damaged record is refused, or is an event that can be written again", () => {
  const outcomes = new Set();
  const property = fc.property(damaged(events.map(encodeEvent)), (line) => {
    const event = attempt(decodeEvent, line, "invalid_record");
    outcomes.add(Boolean(event));
    if (event) expect(decodeEvent(encodeEvent(event)).type).toBe(event.type);
    if (event?.snapshot) waitsOf(event.snapshot);
  });
  fc.assert(property, SEEDED);
  expect(outcomes.size).toBe(2);
});

test("a damaged snapshot is refused, or resumes to an end that is no crash", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(damaged(snapshots.map((each) => JSON.stringify(each))), async (line) => {
    const snapshot = attempt(parseSnapshot, line, "invalid_snapshot");
    outcomes.add(Boolean(snapshot));
    if (!snapshot) return;
    const replies = waitsOf(snapshot).map(({ id, kind }) =>
      kind === "question" ? { id, text: "" } : { id, approve: true },
    );
    const resumed = await collect((await rig()).kernel.resume(snapshot, replies));
    const { error } = resumed.at(-1);
    expect(error?.code ?? error).toBeOneOf([undefined, "max_rounds"]);
    for (const event of resumed) encodeEvent(event);
  });
  await fc.assert(property, SEEDED);
  expect(outcomes.size).toBe(2);
});

test("any JSON in a call's input crosses the journal unchanged", () => {
  const property = fc.property(fc.json(), (json) => {
    const event = { agentId: "a", type: "tool_call", call: { id: "1", name: "a", input: JSON.parse(json) } };
    expect(JSON.stringify(decodeEvent(encodeEvent(event)))).toBe(JSON.stringify(event));
  });
  fc.assert(property, SEEDED);
});
