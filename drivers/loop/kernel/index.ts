/** The think-act loop, and nothing else: it imports no package, and has no model, tool, policy or default of its own. */

export { completeHooks, fallbackEffector, fallbackThinker, stackGuards } from "./compose.ts";
export { KernelError, type KernelErrorCode } from "./errors.ts";
export type { KernelEvent, RulingEvent, TerminalEvent } from "./events.ts";
export { decodeEvent, encodeEvent } from "./journal.ts";
export { type Blueprint, type Cycle, type CycleOptions, Kernel } from "./kernel.ts";
export type * from "./messages.ts";
export { missingReplies } from "./messages.ts";
export type * from "./ports.ts";
export type { Reply } from "./replies.ts";
export { parseSnapshot, remainingCalls, type Snapshot, type Wait, waitsOf } from "./snapshot.ts";
export { isStream } from "./think.ts";
export { drawWiring, type Edge, findLimitProblems, inspectWiring, PORT_ORDER, type Wiring } from "./wiring.ts";
