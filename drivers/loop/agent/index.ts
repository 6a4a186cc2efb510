/** The kernel with defaults: a model, tools, policy, prompts, memory and output checks. */

export { LoopAgent } from "./agent.ts";
export type { EventSink, RunEvent } from "./events.ts";
export { type SessionMemory, windowMemory } from "./memory.ts";
export { type Endpoint, endpointFetch } from "./model/endpoint.ts";
export { type OpenAiCompatibleOptions, openAiCompatible } from "./model/openai-compatible.ts";
export type { ModelSettings } from "./model/thinker.ts";
export { type AgentOptions, DEFAULT_LIMITS, type Module, type Provided } from "./options.ts";
export { type Policy, type PolicyRequest, permissionPolicy } from "./policy.ts";
export { compilePrompt, type PromptBlock, type Skill } from "./prompt.ts";
export type { Checkpoint, ResumeRequest, RunControls, RunInfo, RunRequest } from "./request.ts";
export { type AbortReason, type CompletedRun, RunAborted, type RunResult, type RunSummary } from "./result.ts";
export type { Run, ValidCall } from "./run.ts";
export type { StageName, Stages } from "./stages.ts";
export type { RunStream, RunStreamEvent } from "./stream.ts";
