import type { FileChange } from "../port/canonical-tools.ts";
import type { Quota } from "../port/controls.ts";
import type { JsonObject } from "../port/json.ts";
import type { Usage } from "../port/usage.ts";
import { fileChange } from "../turn/file-change.ts";
import type { ToolPart } from "./message.ts";

/** A tool call in words, the same for every runtime. All of it is the agent's text. */
export interface ToolDescription {
  /** Such as `Run` or `Edit`, or the tool's own name. */
  readonly verb: string;
  /** The whole command, path or query, or else the input as JSON. */
  readonly subject: string;
  /** What it changed or, before it has run, what it would change. */
  readonly changes: readonly FileChange[];
  readonly output: string;
}

const WORDING = new Map<string, [verb: string, ...subjectFields: string[]]>([
  ["exec", ["Run", "command"]],
  ["read", ["Read", "path"]],
  ["write", ["Write", "path"]],
  ["edit", ["Edit", "path"]],
  ["apply_patch", ["Edit"]],
  ["search", ["Search", "pattern", "path"]],
  ["web_search", ["Search the web", "query"]],
  ["web_fetch", ["Fetch", "url"]],
  ["agent", ["Delegate", "description", "prompt"]],
]);

/** Takes a tool part or an approval. A shape that it does not expect comes out as JSON. */
export function describeTool(
  call: Pick<ToolPart, "toolName"> & Partial<Omit<ToolPart, "type" | "status">>,
): ToolDescription {
  const [verb = call.toolName, ...fields] = WORDING.get(call.toolName) ?? [];
  const input: JsonObject = Object(call.input);
  const changes = changesIn(call.result) ?? changesIn(input) ?? intendedChanges(call.toolName, input);
  const named = fields.map((field) => input[field]).find(isText) ?? changes.map(({ path }) => path).join(", ");
  const output = [outputOf(call.result) || call.progress, call.error].filter(isText);
  return {
    verb,
    subject: revealControls(named || asText(call.input)),
    changes,
    output: [...new Set(output)].join("\n"),
  };
}

export function describeUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const count = new Intl.NumberFormat("en", { notation: "compact" }).format;
  const cost = costUsd ? ` · $${costUsd.toFixed(costUsd < 0.1 ? 4 : 2)}` : "";
  return `${count(inputTokens)} tokens in, ${count(outputTokens)} out${cost}`;
}

export function describeQuotaWindow({ usedPercent, windowMinutes, resetsAt }: Quota["windows"][number]): string {
  const hours = (windowMinutes ?? 0) / 60;
  const span = hours > 24 ? `${Math.round(hours / 24)}-day ` : hours ? `${Number(hours.toFixed(1))}-hour ` : "";
  const reset = resetsAt ? `, resets ${new Date(resetsAt).toLocaleString()}` : "";
  return `${Math.round(usedPercent)}% of the ${span}allowance used${reset}`;
}

function changesIn(value: unknown): FileChange[] | undefined {
  const { changes }: JsonObject = Object(value);
  const isChange = (change: Partial<FileChange> | null): boolean =>
    isText(change?.path) && typeof change?.diff === "string";
  return Array.isArray(changes) && changes.length > 0 && changes.every(isChange) ? changes : undefined;
}

function intendedChanges(toolName: string, { path, content, oldText, newText }: JsonObject): FileChange[] {
  if (!isText(path)) return [];
  if (toolName === "write" && typeof content === "string") return [fileChange({ path, newText: content })];
  const isEdit = toolName === "edit" && typeof oldText === "string" && typeof newText === "string";
  return isEdit ? [fileChange({ path, oldText, newText })] : [];
}

function outputOf(result: unknown): string {
  const { stdout, stderr, content, changes }: JsonObject = Object(result);
  if (typeof stdout === "string") return [stdout, stderr].filter(isText).join("\n");
  if (typeof content === "string") return content;
  return changes ? "" : asText(result);
}

function asText(value: unknown): string {
  if (typeof value === "string") return value;
  const json = JSON.stringify(value ?? {});
  return json === "{}" ? "" : json;
}

function isText(value: unknown): value is string {
  return typeof value === "string" && value !== "";
}

/** Spells out the characters that could make a command or a diff look like another. */
export function revealControls(text: string): string {
  return text.replace(
    /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
