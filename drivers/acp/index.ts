/** The ACP runtimes, and the core for drivers that extend it: begin at `AcpExtension`. */

export type { AgentStartedTurn } from "./agent-turn.ts";
export { acpCommands, commandsOf } from "./capabilities/commands.ts";
export { acpCompaction } from "./capabilities/compaction.ts";
export { acpStandby } from "./capabilities/standby.ts";
export { type Choices, UNKNOWN_CHOICE } from "./choices.ts";
export { serveRequest } from "./client/serve.ts";
export type { AcpConnection } from "./connection.ts";
export { AcpCore, type SessionLease } from "./core.ts";
export { acp, defineAcpRuntime } from "./custom/runtime.ts";
export { AcpDefinition, type AcpSettings } from "./custom/settings.ts";
export { acpDriver } from "./driver.ts";
export type { AcpExtension, Launch, PromptRun, SessionHooks } from "./extension.ts";
export { gemini } from "./presets/gemini/index.ts";
export { opencode } from "./presets/opencode/index.ts";
export { gatherInstructions } from "./project-instructions.ts";
export type { AcpSession } from "./session.ts";
export { type AcpState, stateOf } from "./state.ts";
export type { Origin } from "./tool-calls.ts";
export { numberField, stringField, textOfCall } from "./translate/content.ts";
export { standardFailure, stopReasonOf } from "./translate/outcome.ts";
export { defuseCommand, instructionsBlock, WORD_JOINER } from "./translate/prompt-blocks.ts";
export { ownName, type ToolContext, type ToolView } from "./translate/tool-view.ts";
export type { AcpTurn } from "./turn.ts";
export { maybe, type PromptReply, type ToolCall } from "./wire.ts";
