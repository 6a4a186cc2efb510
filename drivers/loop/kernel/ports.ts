import type { Message, ToolCall, ToolMessage } from "./messages.ts";

export type Awaitable<Value> = Value | PromiseLike<Value>;

/** All that a kernel is made of. Every one is required: where nothing is wanted, say so with a no-op. */
export interface Ports {
  readonly thinker: Thinker;
  readonly effector: Effector;
  readonly closer: Closer;
  readonly hooks: Hooks;
  readonly sandbox: Sandbox;
  readonly budget: ContextBudget;
  readonly memory: Memory;
}

export type PortName = keyof Ports;

export interface Bootable {
  /** Called once, before the port is used. */
  boot?(): Awaitable<void>;
}

/** What one round's thinking starts from. `messages` is the live conversation: copy it to keep it. */
export interface Prompt {
  readonly round: number;
  readonly context: string[];
  readonly messages: Message[];
  readonly memories: readonly string[];
  readonly bounds: string;
  readonly reflection?: string;
}

export interface Delta {
  readonly kind: "text" | "reasoning";
  readonly text: string;
}

export interface TokenUsage {
  readonly inputTokens: number;
  readonly outputTokens: number;
}

/** One answer of the thinker. With no calls, it ends the cycle. */
export interface Thought {
  readonly text: string;
  readonly calls?: readonly ToolCall[];
  readonly usage?: TokenUsage;
  /** Kept on the assistant's message, so it must be JSON. */
  readonly native?: unknown;
}

export type Thinking = Awaitable<Thought> | AsyncGenerator<Delta, Thought>;

export interface Thinker extends Bootable {
  /** To stream, be an async generator that yields deltas and returns the thought. */
  think(prompt: Prompt, signal: AbortSignal): Thinking;
  /** Milliseconds to wait before trying again, or `undefined` for an error that is final. Absent: retry at once. */
  retryDelay?(error: unknown, attempt: number): number | undefined;
}

export type Effect =
  /** `detail` goes to the `tool_result` event, and never to the thinker. */
  | { readonly text: string; readonly isError?: boolean; readonly detail?: unknown }
  /** Suspends the cycle. The reply becomes the call's result. */
  | { readonly question: string; readonly detail?: unknown };

export interface CallTraits {
  /** It may run beside its neighbours that say the same. */
  readonly parallel: boolean;
  /** Running it twice does no harm, so it is retried when it throws or times out. */
  readonly repeatable: boolean;
}

export interface Effector extends Bootable {
  /** Stop when `signal` aborts: an aborted cycle waits for the call, though a time-out does not. */
  act(call: ToolCall, signal: AbortSignal): Awaitable<Effect>;
  traits(call: ToolCall): CallTraits;
}

export interface Closer extends Bootable {
  /** Releases what the host opened. The kernel closes nothing else. */
  close(): Awaitable<void>;
}

export const VERDICTS = ["allow", "deny", "ask"] as const;

export interface Ruling {
  /** Any other value denies, and so does a throw. */
  readonly verdict: (typeof VERDICTS)[number];
  /** For a denial, what the thinker is told. For an ask, the question. */
  readonly reason?: string;
}

export interface Sandbox extends Bootable {
  /** Describes the limits to the thinker. It is read once for each `run` or `resume`. */
  bounds(): string;
  ruleOnCall(call: ToolCall, signal: AbortSignal): Awaitable<Ruling>;
  /** Rules on a round's text before anyone hears it, so nothing streams. `null`: text streams freely. */
  readonly ruleOnText: ((text: string, signal: AbortSignal) => Awaitable<Ruling>) | null;
  /** On a resume, may still deny a call that was cleared. Absent: an approval is final. */
  recheck?(call: ToolCall, signal: AbortSignal): Awaitable<Ruling>;
}

/** Shapes what the thinker sees. Return a new list, or the same one unchanged. */
export interface ContextBudget extends Bootable {
  readonly maxTokens: number;
  trimContext(context: string[], maxTokens: number): Awaitable<string[]>;
  trimMessages(messages: Message[], maxTokens: number): Awaitable<Message[]>;
}

export type Outcome = "done" | "suspended" | "max_rounds" | "error" | "aborted";

export interface CycleFacts {
  readonly agentId: string;
  readonly outcome: Outcome;
  readonly rounds: number;
  /** The final answer. Empty unless the outcome is `done`. */
  readonly text: string;
  readonly messages: readonly Message[];
}

export interface Memory extends Bootable {
  /** Before each think. What it returns replaces the last round's memories. */
  recall(query: Pick<Prompt, "round" | "messages">, signal: AbortSignal): Awaitable<readonly string[]>;
  /** Once for each `run` or `resume`, however it ended. */
  remember(facts: CycleFacts): Awaitable<void>;
}

export interface CycleStart {
  readonly context: string[];
  readonly messages: Message[];
  readonly bounds: string;
  readonly resumed: boolean;
  /** A note to self, carried on every prompt of the cycle. */
  reflection?: string;
}

/** Hooks never overlap. A throw ends the cycle with that error, except from the last two, which cannot change it. */
export interface Hooks extends Bootable {
  beforeCycle(start: CycleStart): Awaitable<void>;
  /** The cycle has its final answer. */
  afterCycle(text: string): Awaitable<void>;
  /** Changes to `context` last for this round; changes to `messages` stay. */
  beforeThink(prompt: Prompt): Awaitable<void>;
  afterThink(thought: Thought): Awaitable<void>;
  beforeAct(call: ToolCall): Awaitable<void>;
  /** `error` is what a `failed` call threw. */
  afterAct(call: ToolCall, result: ToolMessage, error?: unknown): Awaitable<void>;
  onError(error: unknown): Awaitable<void>;
  /** Exactly once for each `run` or `resume` that was started. */
  onCycleEnd(facts: CycleFacts): Awaitable<void>;
}

export interface Limits {
  readonly maxRounds: number;
  readonly thinkRetries: number;
  readonly toolRetries: number;
  /** `Infinity` for none. */
  readonly toolTimeoutMs: number;
  /** How many calls run at once. With 1, all run in order. */
  readonly maxParallel: number;
  /** Rule on all of a round's calls before any runs, and run none of them if a reply refuses one. */
  readonly atomicRounds: boolean;
}
