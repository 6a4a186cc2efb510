import { z } from "zod";
import { textOfCall } from "../../translate/content.ts";
import type { ToolContext, ToolView } from "../../translate/tool-view.ts";
import type { ToolCall } from "../../wire.ts";

const McpMeta = z.object({
  "gemini-cli": z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

/** Gemini CLI sends no raw input. A command is its call's title. */
export function viewGeminiTool(call: ToolCall, standard: ToolView, { mount }: ToolContext): ToolView {
  const { title = "", kind, status } = call;
  const mcp = McpMeta.safeParse(call._meta).data?.["gemini-cli"].mcp;
  if (mcp) {
    return { ...standard, toolName: `${mcp.server_name}.${mcp.tool_name}`, hidden: mcp.server_name === mount?.name };
  }
  // Until a call ends, its content is the model's explanation.
  const view = { ...standard, output: undefined };
  if (kind === "execute") {
    return {
      ...view,
      toolName: "exec",
      input: { command: title },
      result: status === "completed" ? { stdout: textOfCall(call) } : undefined,
    };
  }
  if (kind === "think") return { ...view, toolName: "agent", input: { description: title } };
  return view;
}
