import type { Limits, PortName, Ports } from "./ports.ts";

/** One way in which data passes through a port. */
export interface Edge {
  readonly port: PortName;
  readonly method: string;
  readonly from: string;
  readonly to: string;
}

export interface Wiring {
  /** The kinds of data. */
  readonly nodes: readonly string[];
  readonly edges: readonly (Edge & { readonly wired: boolean })[];
  /** All that keeps these ports from being assembled. */
  readonly problems: readonly string[];
}

type Row = { [Name in PortName]: [Name, keyof Ports[Name], from: string, to: string] }[PortName];

/** In the order of use. The checks, the boot order and the drawings all come from here. */
const EDGES: readonly Edge[] = (
  [
    ["sandbox", "bounds", "input", "prompt"],
    ["hooks", "beforeCycle", "input", "messages"],
    ["memory", "recall", "messages", "prompt"],
    ["hooks", "beforeThink", "prompt", "prompt"],
    ["budget", "trimContext", "input", "prompt"],
    ["budget", "trimMessages", "messages", "prompt"],
    ["thinker", "think", "prompt", "thought"],
    ["hooks", "afterThink", "thought", "thought"],
    ["sandbox", "ruleOnText", "thought", "answer"],
    ["sandbox", "ruleOnCall", "thought", "call"],
    ["effector", "traits", "call", "call"],
    ["hooks", "beforeAct", "call", "call"],
    ["effector", "act", "call", "result"],
    ["hooks", "afterAct", "result", "messages"],
    ["hooks", "afterCycle", "answer", "outcome"],
    ["memory", "remember", "outcome", "host"],
    ["hooks", "onError", "outcome", "host"],
    ["hooks", "onCycleEnd", "outcome", "host"],
    ["closer", "close", "host", "host"],
  ] satisfies Row[]
).map(([port, method, from, to]) => ({ port, method, from, to }));

/** Ports are booted in the order in which a cycle first uses them. */
export const PORT_ORDER: readonly PortName[] = [...new Set(EDGES.map(({ port }) => port))];

/** The assembly as a graph. It is plain data, so `JSON.stringify` renders it for machines. */
export function inspectWiring(ports: Partial<Ports>): Wiring {
  return {
    nodes: [...new Set(EDGES.flatMap(({ from, to }) => [from, to]))],
    edges: EDGES.map((edge) => ({ ...edge, wired: isWired(ports, edge) })),
    problems: findPortProblems(ports),
  };
}

/** A Mermaid flowchart. What is missing is dotted. */
export function drawWiring({ edges }: Wiring): string {
  const lines = edges.map(
    ({ port, method, from, to, wired }) => `  ${from} ${wired ? "-->" : "-.->"}|${port}.${method}| ${to}`,
  );
  return ["flowchart TD", ...lines].join("\n");
}

export function findPortProblems(ports: Partial<Ports>): string[] {
  const problems = [
    ...PORT_ORDER.filter((port) => !ports[port]).map((port) => `${port} is missing`),
    ...EDGES.filter((edge) => ports[edge.port] && !isWired(ports, edge)).map(
      ({ port, method }) => `${port}.${method} must be a function`,
    ),
  ];
  if (ports.budget && !(ports.budget.maxTokens > 0)) problems.push("budget.maxTokens must be above 0");
  return problems;
}

/** Beyond this, `setTimeout` fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;
const LEAST = { maxRounds: 1, thinkRetries: 0, toolRetries: 0, toolTimeoutMs: 1, maxParallel: 1 } as const;

export function findLimitProblems(limits: Partial<Limits> = {}): string[] {
  const problems = Object.entries(LEAST).flatMap(([name, least]) => {
    const value = limits[name as keyof typeof LEAST];
    const valid = value === Infinity || (Number.isInteger(value) && Number(value) >= least);
    return valid ? [] : `limits.${name} must be a whole number from ${least} up, or Infinity, not ${value}`;
  });
  if (Number.isFinite(limits.toolTimeoutMs) && Number(limits.toolTimeoutMs) > MAX_TIMER_MS)
    problems.push(`limits.toolTimeoutMs must be at most ${MAX_TIMER_MS}, or Infinity`);
  if (typeof limits.atomicRounds !== "boolean") problems.push("limits.atomicRounds must be true or false");
  return problems;
}

function isWired(ports: Partial<Ports>, { port, method }: Edge): boolean {
  const member: unknown = Reflect.get(Object(ports[port]), method);
  return typeof member === "function" || (method === "ruleOnText" && member === null);
}
