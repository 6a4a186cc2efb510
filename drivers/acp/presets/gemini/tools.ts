import { z } from "zod";
import { stringField, textOfCall } from "../../translate/content.ts";
import { ownName, type ToolContext, type ToolView } from "../../translate/tool-view.ts";
import type { ToolCall } from "../../wire.ts";

const McpMeta = z.object({
  "gemini-cli": z.object({ mcp: z.object({ server_name: z.string(), tool_name: z.string() }) }),
});

/** What it shows in place of the output of a command that printed nothing. */
const SILENT_EXIT = /^Command exited with code: (\d+)$/;

/** Gemini CLI 0.72 sends no raw input. A command is its call's title. */
export function viewGeminiTool(call: ToolCall, standard: ToolView, { mount }: ToolContext): ToolView {
  const { toolCallId, title = "", kind, status } = call;
  const mcp = McpMeta.safeParse(call._meta).data?.["gemini-cli"].mcp;
  if (mcp) {
    return { ...standard, toolName: `${mcp.server_name}.${mcp.tool_name}`, hidden: mcp.server_name === mount?.name };
  }
  // Until a call ends, its content is the model's explanation.
  const view = { ...standard, output: undefined };
  const name = toolOf(toolCallId);
  if (kind === "execute") {
    const exec = { ...view, toolName: "exec", input: { command: title } };
    return status === "completed" ? { ...exec, ...endOfCommand(textOfCall(call)) } : exec;
  }
  if (name === "invoke_agent") return { ...view, toolName: "agent", input: { description: title } };
  if (name === "write_file" && view.toolName === "edit") {
    const input = { path: stringField(view.input, "path"), content: stringField(view.input, "newText") };
    return { ...view, toolName: "write", input };
  }
  if (name === "google_web_search") return { ...view, toolName: "web_search", input: { query: title } };
  // It shows a person nothing of what it read.
  if (view.toolName === "read") return { ...view, result: undefined };
  return name && !["write", "edit", "search"].includes(view.toolName)
    ? { ...view, toolName: ownName(name), input: { title } }
    : view;
}

/** A call's id begins with its tool's name. */
export function toolOf(toolCallId: string): string | undefined {
  return /^(\w+?)(?:__|-\d)/.exec(toolCallId)?.[1];
}

function endOfCommand(text: string): Pick<ToolView, "status" | "result"> {
  const exitCode = SILENT_EXIT.exec(text)?.[1];
  if (exitCode) return { status: "failed", result: { stdout: "", exitCode: Number(exitCode) } };
  return { status: "completed", result: { stdout: text } };
}
