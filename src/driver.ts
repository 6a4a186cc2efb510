/** `agent-drover/driver`: the port and its helpers. Built-in drivers import nothing else of Drover's. */

export * from "./policy/index.ts";
export * from "./port/abort.ts";
export type * from "./port/broker.ts";
export type * from "./port/canonical-tools.ts";
export type * from "./port/capabilities.ts";
export * from "./port/context.ts";
export * from "./port/controls.ts";
export * from "./port/decisions.ts";
export * from "./port/deferred.ts";
export type * from "./port/driver.ts";
export * from "./port/errors.ts";
export * from "./port/events.ts";
export * from "./port/json.ts";
export * from "./port/launcher.ts";
export * from "./port/log.ts";
export type * from "./port/processes.ts";
export type * from "./port/prompt.ts";
export { publicMessage } from "./port/public-message.ts";
export { Registry, unsupported } from "./port/registry.ts";
export type * from "./port/tool-mount.ts";
export * from "./port/usage.ts";
export * from "./port/workspace.ts";
export * from "./process/index.ts";
export * from "./questions/index.ts";
export * from "./tools/kit.ts";
export * from "./turn/file-change.ts";
export * from "./turn/output-limit.ts";
