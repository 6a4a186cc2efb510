import { type CanonicalCall, type EventOf, type FileChange, fileChange } from "agent-drover/driver";
import type { FileUpdate, Item } from "./wire.ts";

export type ToolCall = Pick<EventOf<"tool_call_start">, "toolName" | "input">;
export type ToolOutcome = Pick<EventOf<"tool_call_end">, "status" | "result" | "error">;

/** The tool call that an item stands for, with its outcome as far as the item tells. */
export function toolCallOf(item: Item): (ToolCall & ToolOutcome) | undefined {
  switch (item.type) {
    case "commandExecution": {
      const result = { stdout: item.aggregatedOutput ?? "", exitCode: item.exitCode ?? undefined };
      return { ...execCall(item), ...outcome(item.status, result) };
    }
    case "fileChange": {
      const input = { changes: item.changes.map(changeOf) };
      return {
        toolName: "apply_patch",
        input,
        ...outcome(item.status, item.status === "completed" ? input : undefined),
      };
    }
    case "mcpToolCall": {
      const call = { toolName: `${item.server}.${item.tool}`, input: item.arguments };
      return { ...call, ...outcome(item.status, item.result ?? undefined), error: item.error?.message };
    }
    case "webSearch":
      return item.action?.url
        ? { toolName: "web_fetch", input: { url: item.action.url }, status: "completed" }
        : { toolName: "web_search", input: { query: item.query }, status: "completed" };
    case "imageView":
      return { toolName: "view_image", input: { path: item.path }, status: "completed" };
    case "imageGeneration": {
      const result = { path: item.savedPath, prompt: item.revisedPrompt };
      return { toolName: "generate_image", input: {}, ...outcome(item.status, result) };
    }
    case "sleep":
      return { toolName: "sleep", input: { durationMs: item.durationMs }, status: "completed" };
    case "collabAgentToolCall": {
      // A spawn that succeeds is told by the sub-agent itself, as a call that lasts as long as its work.
      if (item.tool === "spawnAgent" && item.status !== "failed") return undefined;
      const input = { prompt: item.prompt ?? undefined, agents: item.receiverThreadIds };
      return { toolName: item.tool, input, ...outcome(item.status, item.agentsStates) };
    }
    default:
      return undefined;
  }
}

export function execCall({ command, cwd }: { command: string; cwd?: string | null }): CanonicalCall {
  return { toolName: "exec", input: { command: unwrapShell(command), cwd: cwd ?? undefined } };
}

function outcome(status: string, result: unknown): ToolOutcome {
  if (status === "declined") return { status: "rejected" };
  return { status: status === "completed" ? "completed" : "failed", result };
}

/** Only the system's own shells: the model may name any program as its shell, and then the card must show that. */
const SHELL_PREFIX = /^(?:\/usr)?\/bin\/(?:ba|z|da)?sh -l?c /;
const WORD_PART = /'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|([^\s'"\\]+)/gsy;

/** Codex reports `/bin/bash -lc 'SCRIPT'`. People and approval rules need the script. */
function unwrapShell(command: string): string {
  const word = command.replace(SHELL_PREFIX, "");
  const parts = [...word.matchAll(WORD_PART)];
  if (word === command || parts.reduce((length, [part]) => length + part.length, 0) < word.length) return command;
  return parts.map(([, single, double, bare]) => single ?? bare ?? double?.replace(/\\([$`"\\])/g, "$1")).join("");
}

/** For an added or deleted file, Codex's `diff` is the file's content. */
function changeOf({ path, kind, diff }: FileUpdate): FileChange {
  if (kind.type === "add") return fileChange({ path, newText: diff });
  if (kind.type === "delete") return fileChange({ path, oldText: diff });
  if (!kind.move_path) return { path, kind: "update", diff };
  return { path, kind: "update", movedTo: kind.move_path, diff: diff.replace(`\n\nMoved to: ${kind.move_path}`, "") };
}
