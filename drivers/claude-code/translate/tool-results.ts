import { type CanonicalTools, type EventOf, fileChange, formatHunks } from "agent-drover/driver";
import { z } from "zod";
import { joinTexts, type SystemFrame, type ToolResult, type UserFrame } from "../wire.ts";
import type { ToolCall } from "./tool-calls.ts";

export type ToolOutcome = Pick<EventOf<"tool_call_end">, "status" | "result" | "error">;

const Shell = z.object({ stdout: z.string(), stderr: z.string(), returnCodeInterpretation: z.string().optional() });
const FileRead = z.object({ file: z.object({ content: z.string(), totalLines: z.number() }) });
const Target = z.object({ path: z.string() });
const Created = z.object({ type: z.literal("create"), content: z.string() });
const Patched = z.object({
  originalFile: z.string().nullish(),
  oldString: z.string().optional(),
  structuredPatch: z.array(
    z.object({
      oldStart: z.number(),
      oldLines: z.number(),
      newStart: z.number(),
      newLines: z.number(),
      lines: z.array(z.string()),
    }),
  ),
});
const Report = z.object({ content: z.array(z.object({ text: z.string() })) });

/** `tool_use_result` has the facts behind the text that the model reads. A sub-agent's results mostly lack it. */
export function toolOutcome(call: ToolCall, block: ToolResult, frame: UserFrame): ToolOutcome {
  const { content } = block;
  const detail = frame.tool_use_result;
  if (block.is_error) return errorOutcome(call, block, frame);
  switch (call.toolName) {
    case "exec": {
      const shell = Shell.safeParse(detail).data;
      if (!shell) return completed({ stdout: content });
      // The CLI explains the code 1 of grep, diff, find and test to the model, and calls it no error.
      return commandOutcome(shell.stdout, shell.returnCodeInterpretation ? 1 : 0, shell.stderr);
    }
    case "read":
      return completed(FileRead.safeParse(detail).data?.file ?? { content });
    case "write":
    case "edit":
      return completed(changesOf(Target.safeParse(call.input).data?.path, detail));
    case "agent": {
      const report = Report.safeParse(detail).data;
      return completed({ content: report ? joinTexts(report.content) : content });
    }
    default:
      return completed({ content });
  }
}

/** How background work ended. `output` is a command's, and absent for a sub-agent. */
export function taskOutcome({ status, summary }: SystemFrame<"task_notification">, output?: string): ToolOutcome {
  if (status === "stopped") return { status: "cancelled" };
  if (output === undefined)
    return status === "completed" ? completed({ content: summary }) : { status: "failed", error: summary };
  const exit = /\n?\[exited with code (\d+)\]\n?$/.exec(output);
  if (exit) return commandOutcome(output.slice(0, exit.index), Number(exit[1]));
  return { status: status === "completed" ? "completed" : "failed", result: { stdout: output } };
}

function errorOutcome(call: ToolCall, { tool_use_id, content }: ToolResult, frame: UserFrame): ToolOutcome {
  const meta = frame.tool_result_meta?.find(({ id }) => id === tool_use_id);
  if (meta?.permission_decision?.decision === "reject") return { status: "rejected", error: content };
  if (meta?.non_execution_kind === "user-rejected") return { status: "cancelled" };
  const exit = call.toolName === "exec" && /^Exit code (\d+)\n?/.exec(content);
  if (exit) return commandOutcome(content.slice(exit[0].length), Number(exit[1]));
  return { status: "failed", error: content.replaceAll(/<\/?tool_use_error>/g, "") };
}

function commandOutcome(stdout: string, exitCode: number, stderr?: string): ToolOutcome {
  const result: CanonicalTools["exec"]["result"] = { stdout, exitCode, ...(stderr && { stderr }) };
  return { status: exitCode === 0 ? "completed" : "failed", result };
}

function changesOf(path: string | undefined, detail: unknown): CanonicalTools["edit"]["result"] | undefined {
  if (path === undefined) return undefined;
  const created = Created.safeParse(detail).data;
  if (created) return { changes: [fileChange({ path, newText: created.content })] };
  const patched = Patched.safeParse(detail).data;
  if (!patched) return undefined;
  // An edit with nothing to replace makes the file.
  const kind = patched.oldString === "" && !patched.originalFile ? "add" : "update";
  return { changes: [{ path, kind, diff: formatHunks(patched.structuredPatch) }] };
}

function completed(result: unknown): ToolOutcome {
  return { status: "completed", result };
}
