/** `agent-drover`: the embedded library. */

export type * from "./api/types.ts";
export { createDrover, type DroverOptions, type EmbeddedDrover } from "./create-drover.ts";
export type { GuardInput, InputGuard } from "./host/guards.ts";
export type { HttpServer, ListenOptions } from "./http/server.ts";
export { DroverError, Failure, hasCode } from "./port/errors.ts";
export type { Logger } from "./port/log.ts";
export { defineTool, type Tool, type ToolContext, type ToolIdentity, toolResult } from "./tools/kit.ts";
export { serveTools } from "./tools/serve.ts";
