/** `agent-drover/driver`: the port and its helpers. Built-in drivers import nothing else of Drover's. */

export * from "./kit/index.ts";
export type * from "./policy/index.ts";
export {
  ACCEPT_EDITS,
  ApprovalPolicy,
  Budget,
  checkBudget,
  compileOutputSchema,
  isProjectEdit,
  readScript,
  ruleOn,
} from "./policy/index.ts";
export * from "./port/abort.ts";
export type * from "./port/broker.ts";
export type * from "./port/canonical-tools.ts";
export type * from "./port/capabilities.ts";
export type * from "./port/context.ts";
export type * from "./port/controls.ts";
export { Goal } from "./port/controls.ts";
export type * from "./port/decisions.ts";
export * from "./port/deferred.ts";
export type * from "./port/driver.ts";
export { Masker, scrub } from "./port/echoes.ts";
export type * from "./port/errors.ts";
export { DroverError, Failure, failureKindOfStatus, hasCode, messageOf, upstream } from "./port/errors.ts";
export type * from "./port/events.ts";
export { PlanStep } from "./port/events.ts";
export * from "./port/json.ts";
export type * from "./port/launcher.ts";
export type * from "./port/log.ts";
export type * from "./port/processes.ts";
export type * from "./port/prompt.ts";
export { publicMessage } from "./port/public-message.ts";
export { unsupported } from "./port/registry.ts";
export type * from "./port/tool-mount.ts";
export type * from "./port/usage.ts";
export { addUsage, NO_USAGE, Usage } from "./port/usage.ts";
export { tailBytes } from "./port/utf8.ts";
export type * from "./port/workspace.ts";
export * from "./process/index.ts";
export type * from "./questions/index.ts";
export { answerLabels, askPlanApproval, buildQuestions, elicit, planCard, planVerdict } from "./questions/index.ts";
export type * from "./tools/kit.ts";
export { defineTool, prepareToolCall, toolResult } from "./tools/kit.ts";
export * from "./turn/file-change.ts";
export type * from "./turn/output-limit.ts";
export { limitText } from "./turn/output-limit.ts";
export { VERSION } from "./version.ts";
export { readLimited } from "./workspace/read-limited.ts";
