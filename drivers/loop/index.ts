/** `agent-drover/loop`: an agent loop as a library. `Kernel` is the bare loop, and `LoopAgent` gives it defaults. */

export { defineTool, type Tool, type ToolContext, type ToolMiddleware, toolResult } from "agent-drover/driver";
export type * from "./agent/index.ts";
export { LoopAgent, openAiCompatible, permissionPolicy, RunAborted, windowMemory } from "./agent/index.ts";
export { defineLoopRuntime, loop } from "./driver.ts";
export type * from "./kernel/index.ts";
export {
  completeHooks,
  decodeEvent,
  drawWiring,
  encodeEvent,
  fallbackEffector,
  fallbackThinker,
  inspectWiring,
  Kernel,
  KernelError,
  parseSnapshot,
  remainingCalls,
  stackGuards,
  waitsOf,
} from "./kernel/index.ts";
export type { LoopDefinition, ModelAccess } from "./provider.ts";
export type { LoopSettings } from "./settings.ts";
