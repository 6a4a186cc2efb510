import {
  completeHooks,
  Kernel,
  type KernelEvent,
  type Limits,
  type Ports,
  type Prompt,
  type Sandbox,
  type Thought,
} from "../../../../drivers/loop/kernel/index.ts";

export const LIMITS: Limits = {
  maxRounds: 8,
  thinkRetries: 0,
  toolRetries: 0,
  toolTimeoutMs: Infinity,
  maxParallel: 1,
  atomicRounds: false,
};

export const calls = (...names: string[]): Thought => ({
  text: "",
  calls: names.map((name) => ({ id: `id-${name}`, name, input: {} })),
});

export const sandbox = (overrides: Partial<Sandbox> = {}): Sandbox => ({
  bounds: () => "",
  ruleOnCall: () => ({ verdict: "allow" }),
  ruleOnText: null,
  ...overrides,
});

export const asksAbout = (...names: string[]) =>
  sandbox({
    ruleOnCall: ({ name }) => (names.includes(name) ? { verdict: "ask", reason: `${name}?` } : { verdict: "allow" }),
  });

export const SAFE = () => ({ parallel: true, repeatable: true });

/** Ports whose thinker plays `thoughts`, then answers "done". */
export function scriptedPorts(thoughts: Thought[] = [], overrides: Partial<Ports> = {}) {
  const prompts: Prompt[] = [];
  const ran: string[] = [];
  const outcomes: string[] = [];
  const ports: Ports = {
    thinker: {
      think(prompt) {
        prompts.push(structuredClone(prompt));
        return thoughts[prompts.length - 1] ?? { text: "done" };
      },
    },
    effector: {
      traits: SAFE,
      act({ name }) {
        ran.push(name);
        return name.startsWith("ask") ? { question: "Which?" } : { text: `ran ${name}` };
      },
    },
    closer: { close() {} },
    hooks: completeHooks({ onCycleEnd: ({ outcome }) => void outcomes.push(outcome) }),
    sandbox: sandbox(),
    budget: { maxTokens: 100, trimContext: (context) => context, trimMessages: (messages) => messages },
    memory: { recall: () => [], remember() {} },
    ...overrides,
  };
  return { ports, prompts, ran, outcomes };
}

export async function rig(thoughts: Thought[] = [], overrides: Partial<Ports> = {}, limits: Partial<Limits> = {}) {
  const scripted = scriptedPorts(thoughts, overrides);
  const blueprint = { id: "a1", ports: scripted.ports, limits: { ...LIMITS, ...limits }, context: ["base"] };
  return { ...scripted, blueprint, kernel: await Kernel.assemble(blueprint) };
}

export async function collect<Item>(items: AsyncIterable<Item>) {
  const all: Item[] = [];
  for await (const item of items) all.push(item);
  return all;
}

export const only = <Type extends KernelEvent["type"]>(events: KernelEvent[], type: Type) =>
  events.filter((event): event is Extract<KernelEvent, { type: Type }> => event.type === type);

export const results = (events: KernelEvent[]) =>
  only(events, "tool_result").map(({ result }) => `${result.name} ${result.status}: ${result.text}`);

/** The snapshot that the cycle ended with. */
export function snapshotOf(events: KernelEvent[]) {
  const last = events.at(-1);
  if (last?.type !== "waiting" && last?.type !== "paused") throw new Error(`The cycle ended with ${last?.type}.`);
  return last.snapshot;
}
