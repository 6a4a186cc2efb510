/** `agent-drover/testing`: a scripted model for running real agents without a key, and the conformance suite. */

export {
  type ConformanceSuite,
  conformanceSuite,
  registerConformance,
  type SuiteOptions,
  type TestRunner,
  type Topic,
} from "./conformance/suite.ts";
export { demoScript } from "./demo.ts";
export type { Grants, Tokens } from "./issuer/grants.ts";
export { type ScriptedIssuer, startScriptedIssuer } from "./issuer/server.ts";
export type * from "./issuer/types.ts";
export { type ScriptedModel, type ScriptedModelOptions, startScriptedModel } from "./model/server.ts";
export type * from "./model/types.ts";
export type { AgentScripting, Gap, ScriptedCalls } from "./scripting.ts";
