import { posix } from "node:path";
import { JsonObject } from "agent-drover/driver";
import { ownName, stringField, type ToolCall, type ToolContext, type ToolView, textOfCall } from "../../acp/index.ts";
import { EditDetails, ToolMeta, ToolOutput } from "../wire.ts";
import { diffOf } from "./edits.ts";

/** Keys that the session adds to a call's `_meta`. Grok ends a call as it moves to the background; Drover doesn't. */
export const BACKGROUND = "drover/background";
export const ENDING = "drover/ending";
export type Ending = Pick<ToolView, "status" | "result" | "error">;

/** Reads a call by its tool's name, which Grok keeps in `_meta` while the title changes. */
export function viewTool(call: ToolCall, standard: ToolView, context: ToolContext): ToolView {
  const name = ToolMeta.safeParse(call._meta?.["x.ai/tool"]).data?.name;
  const output = ToolOutput.parse(call.rawOutput);
  const view = { ...standard, ...readCall(name, { call, standard, output, context }) };
  const ending = call._meta?.[ENDING] as Ending | undefined;
  if (ending) return { ...view, ...ending };
  if (call.status === "completed" && (call._meta?.[BACKGROUND] || wentOn(output))) {
    return { ...view, status: "running", output: undefined };
  }
  // Most calls have no status until they end. Their input is whole once Grok has given them a kind.
  return view.status === "pending" && call.kind && name ? { ...view, status: "running" } : view;
}

interface Reading {
  readonly call: ToolCall;
  readonly standard: ToolView;
  readonly output: ToolOutput;
  readonly context: ToolContext;
}

function readCall(name: string | undefined, reading: Reading): Partial<ToolView> {
  const { call, standard, output, context } = reading;
  const { variant: _, ...input } = JsonObject.catch({}).parse(call.rawInput);
  const content = (text = textOfCall(call)): Pick<ToolView, "result"> => ({ result: { content: text } });
  switch (name) {
    case "run_terminal_command":
    case "monitor": {
      const command = stringField(input, "command");
      return command === undefined ? { toolName: name } : { toolName: "exec", input: { command }, ...cutShort(output) };
    }
    case "read_file":
      return call.status === "completed" ? content(output.FileContent?.raw_output) : {};
    case "search_replace":
      return editResult(reading);
    case "grep":
      return output.stdout ? content(Buffer.from(output.stdout).toString()) : {};
    case "list_dir": {
      const path = posix.resolve(context.root, stringField(input, "target_directory") ?? ".");
      return { toolName: "search", input: { path }, ...content(output.Content?.content) };
    }
    case "web_search":
      return { toolName: "web_search", input: { query: input.query } };
    case "spawn_subagent":
      return { toolName: "agent", input: { prompt: input.prompt, description: input.description } };
    case "todo_write":
      return { hidden: true };
    case "use_tool":
      return mcpCall(input, reading);
    case undefined:
      return output.action ? hostedCall(output.action) : {};
    default:
      return ["other", "think", undefined].includes(call.kind) && !standard.hidden
        ? { toolName: ownName(name), input }
        : {};
  }
}

/** A background sub-agent's call ends before Grok says that the sub-agent exists. */
function wentOn({ type, text }: ToolOutput): boolean {
  return type === "BackgroundTaskStarted" || (type === "Text" && /^Subagent .*background/.test(text ?? ""));
}

function cutShort({ timed_out: timedOut, signal }: ToolOutput): Partial<ToolView> {
  if (!timedOut && !signal) return {};
  return { status: "failed", error: timedOut ? "The command timed out." : `The command was ended: ${signal}.` };
}

function editResult({ call, context }: Reading): Partial<ToolView> {
  const diff = call.content?.find((item) => item.type === "diff");
  const details = EditDetails.safeParse(diff?._meta).data;
  // With no old text, the tool creates the file.
  if (!diff?.oldText || !details) return {};
  const change = { path: posix.resolve(context.root, diff.path), kind: "update", diff: diffOf(details) };
  return { result: { changes: [change] } };
}

/** MCP tools are not offered to the model. It calls them through `use_tool`, as `server__tool`. */
function mcpCall(input: JsonObject, { context: { mount }, output: { output } }: Reading): Partial<ToolView> {
  const name = stringField(input, "tool_name");
  if (!name) return { toolName: "use_tool", input };
  return {
    toolName: ownName(name.replace("__", ".")),
    input: input.tool_input ?? input,
    hidden: !input.file && mount?.tools.some((tool) => name === `${mount.name}__${tool}`),
    ...(output?.OkayOutput !== undefined && { result: { content: output.OkayOutput } }),
    ...(output?.Error !== undefined && { status: "failed", result: undefined, error: output.Error }),
  };
}

/** A tool that the vendor runs says what it did only as it ends. */
function hostedCall({ query, url, sources = [] }: NonNullable<ToolOutput["action"]>): Partial<ToolView> {
  if (url) return { toolName: "web_fetch", input: { url }, result: { content: "" } };
  const results = sources.map(({ url }) => ({ title: url, url }));
  return { toolName: "web_search", input: { query: query ?? "" }, result: { results } };
}
