import { posix } from "node:path";
import { type CanonicalCall, type FileChange, fileChange } from "agent-drover/driver";
import { z } from "zod";
import type { ToolCall } from "../wire.ts";
import { commandLine, fields, numberField, stringField, textOfCall } from "./content.ts";

/** A tool call as it stands, in Drover's terms. */
export interface ToolView {
  readonly toolName: string;
  readonly input: unknown;
  /** `pending`: its input may still be on the way, so its start waits for more, or for a permission request. */
  readonly status: "pending" | "running" | "completed" | "failed";
  /** All the output so far. What is added to it is reported as progress. */
  readonly output?: string;
  /** Read once it has ended. */
  readonly result?: unknown;
  readonly error?: string;
  /** It leaves no events, and is allowed unasked: a call to the tool mount, which the gateway rules on and reports. */
  readonly hidden?: boolean;
}

export interface ToolContext {
  /** The project's directory. */
  readonly root: string;
  readonly mount?: { readonly name: string; readonly tools: readonly string[] };
}

const PATH = ["path", "file_path", "filePath", "absolute_path", "target_file"];
const CANONICAL = /^(exec|read|write|edit|apply_patch|search|web_search|web_fetch|agent)$/;
const Words = z.array(z.string()).min(1);

/** The reading of a call that holds for any agent. */
export function viewTool(call: ToolCall, context: ToolContext): ToolView {
  const canonical = canonicalCall(call, context.root);
  const named = canonical ?? { toolName: nativeName(call), input: call.rawInput ?? { title: call.title } };
  const text = textOfCall(call) || (stringField(call.rawOutput, "stdout", "output") ?? "");
  const hidden = !canonical && isMounted(call, context);
  if (call.status === "completed" || call.status === "failed") {
    const exitCode = canonical?.toolName === "exec" ? numberField(call.rawOutput, "exitCode", "exit_code") : undefined;
    if (call.status === "failed" && exitCode === undefined) return { ...named, hidden, status: "failed", error: text };
    const result = resultOf(canonical, call, { text, exitCode, root: context.root });
    return { ...named, hidden, status: exitCode ? "failed" : call.status, result };
  }
  const running = call.status === "in_progress";
  return { ...named, hidden, status: running ? "running" : "pending", output: running ? text : undefined };
}

/** The changes that a call's diffs describe. Agents give a new file an empty old text, or none. */
export function changesOf({ content = [] }: ToolCall, root: string): FileChange[] {
  return content
    .filter((item) => item.type === "diff")
    .map(({ path, oldText, newText }) =>
      fileChange({ path: posix.resolve(root, path), oldText: oldText || undefined, newText }),
    );
}

function canonicalCall(call: ToolCall, root: string): CanonicalCall | undefined {
  const { rawInput: raw, locations = [] } = call;
  const [path, destination] = [stringField(raw, ...PATH) ?? locations[0]?.path, locations[1]?.path].map(
    (each) => each && posix.resolve(root, each),
  );
  switch (call.kind) {
    case "execute": {
      const words = Words.safeParse(fields(raw, ["command"])[0]).data;
      const command = words ? commandLine(words) : stringField(raw, "command", "cmd");
      return command ? { toolName: "exec", input: { command, cwd: stringField(raw, "cwd", "workdir") } } : undefined;
    }
    case "read": {
      const range = { line: numberField(raw, "line", "offset"), limit: numberField(raw, "limit") };
      return path ? { toolName: "read", input: { path, ...range } } : undefined;
    }
    case "edit":
      return editFromInput(raw, path) ?? editFromDiffs(call, root);
    case "delete":
      return path ? { toolName: "apply_patch", input: { changes: [{ path, kind: "delete", diff: "" }] } } : undefined;
    case "move": {
      if (!path || !destination) return undefined;
      return {
        toolName: "apply_patch",
        input: { changes: [{ path, kind: "update", movedTo: destination, diff: "" }] },
      };
    }
    case "search":
    case "fetch": {
      const [url, query, pattern] = ["url", "query", "pattern"].map((name) => stringField(raw, name));
      if (call.kind === "search") return { toolName: "search", input: { pattern: pattern ?? query, path } };
      if (url) return { toolName: "web_fetch", input: { url } };
      return query ? { toolName: "web_search", input: { query } } : undefined;
    }
    default:
      return undefined;
  }
}

function editFromInput(raw: unknown, path: string | undefined): CanonicalCall | undefined {
  if (!path) return undefined;
  const oldText = stringField(raw, "oldText", "old_string", "oldString");
  const newText = stringField(raw, "newText", "new_string", "newString");
  if (oldText !== undefined && newText !== undefined) return { toolName: "edit", input: { path, oldText, newText } };
  const content = stringField(raw, "content");
  return content === undefined ? undefined : { toolName: "write", input: { path, content } };
}

function editFromDiffs(call: ToolCall, root: string): CanonicalCall | undefined {
  const [diff, another] = call.content?.filter((item) => item.type === "diff") ?? [];
  if (!diff) return undefined;
  if (another) return { toolName: "apply_patch", input: { changes: changesOf(call, root) } };
  const { oldText, newText } = diff;
  const path = posix.resolve(root, diff.path);
  return oldText
    ? { toolName: "edit", input: { path, oldText, newText } }
    : { toolName: "write", input: { path, content: newText } };
}

function resultOf(
  canonical: CanonicalCall | undefined,
  call: ToolCall,
  { text, exitCode, root }: { text: string; exitCode?: number; root: string },
): unknown {
  switch (canonical?.toolName) {
    case "exec": {
      const stdout = stringField(call.rawOutput, "stdout") ?? text;
      return { stdout, stderr: stringField(call.rawOutput, "stderr"), exitCode };
    }
    case "write":
    case "edit": {
      const changes = changesOf(call, root);
      const { input } = canonical;
      const texts = "content" in input ? { path: input.path, newText: input.content } : input;
      return { changes: changes.length > 0 ? changes : [fileChange(texts)] };
    }
    case "apply_patch":
      return canonical.input;
    case undefined:
      return text ? { content: text } : call.rawOutput;
    default:
      return { content: text };
  }
}

/** A title is prose unless it is one word. */
function nativeName({ name, title, kind }: ToolCall): string {
  return ownName(name ?? (title && /^[\w-]+$/.test(title) ? title : (kind ?? "other")));
}

/** The name for a tool that is not canonical. Rules trust a canonical name to come with its input, so none is borrowed. */
export function ownName(native: string): string {
  return CANONICAL.test(native) ? `acp_${native}` : native;
}

/** Agents join the server's name and the tool's in many ways. The match is exact, since it lets the call through. */
function isMounted({ name, title, kind = "other" }: ToolCall, { mount }: ToolContext): boolean {
  if (!mount || kind !== "other") return false;
  const joined = (name ?? title ?? "").replace(/^mcp(__|[_.])/, "");
  return mount.tools.some((tool) => ["_", "__", ".", "/"].some((joint) => joined === mount.name + joint + tool));
}
