/** Tool definitions and their executor. Nothing here loads the MCP SDK. */

export {
  type PreparedCall,
  prepareToolCall,
  type RunToolOptions,
  type ToolMiddleware,
  type ToolOutcome,
} from "./execute.ts";
export { ToolIdentity, TurnSurface } from "./identity.ts";
export { type ToolResult, toolResult } from "./result.ts";
export { defineTool, type Tool, type ToolAnswers, type ToolContext, type ToolDefinition } from "./tool.ts";
