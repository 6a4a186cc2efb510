import type { AgentContext, Tool } from "agent-drover/driver";
import { askUser } from "./ask-user.ts";
import { execTool } from "./exec.ts";
import { editTool, readTool, writeTool } from "./files.ts";
import { proposePlan } from "./propose-plan.ts";

/** The tools that every thread has. */
export function workspaceTools(agent: AgentContext): Tool[] {
  const { workspace } = agent;
  return [execTool(agent), readTool(workspace), writeTool(workspace), editTool(workspace), askUser(), proposePlan()];
}
