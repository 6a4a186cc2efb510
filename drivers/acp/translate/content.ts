import { readScript } from "agent-drover/driver";
import type { ContentBlock, ToolCall, ToolContent } from "../wire.ts";

/** A block as text. Media is named, not carried. */
export function textOfBlock(block: ContentBlock): string {
  if (block.type === "resource_link") return `[${block.name ?? block.uri}](${block.uri})`;
  return block.text ?? block.resource?.text ?? `[${block.mimeType ?? block.resource?.uri ?? block.type}]`;
}

export function textOfCall({ content = [] }: ToolCall): string {
  return content.flatMap((item) => (item.type === "content" ? [textOfBlock(item.content)] : [])).join("\n");
}

/** Applies an update. Agents often show a diff when they ask and drop it from the result, so diffs stay until replaced. */
export function mergeCall(call: ToolCall, patch: ToolCall): ToolCall {
  const given = Object.entries(patch).filter(([, value]) => value !== undefined && value !== null);
  const diffs = ({ content = [] }: ToolCall): ToolContent[] => content.filter(({ type }) => type === "diff");
  const content = patch.content && diffs(patch).length === 0 ? [...patch.content, ...diffs(call)] : patch.content;
  const _meta = { ...call._meta, ...patch._meta };
  return { ...call, ...Object.fromEntries(given), content: content ?? call.content, _meta };
}

/** ACP leaves a tool's raw input and output to the agent, so a field is looked for under its usual names. */
export function stringField(raw: unknown, ...names: string[]): string | undefined {
  return fields(raw, names).find((value) => typeof value === "string");
}

export function numberField(raw: unknown, ...names: string[]): number | undefined {
  return fields(raw, names).find((value) => typeof value === "number");
}

export function fields(raw: unknown, names: readonly string[]): unknown[] {
  return typeof raw === "object" && raw !== null ? names.map((name) => Reflect.get(raw, name)) : [];
}

/** A program and its arguments as a person would type them. A shell's `-c` script stands for itself. */
export function commandLine(words: readonly string[]): string {
  const [program = ""] = words;
  if (words.length === 1) return scriptIn(literalWords(program)) ?? program;
  return (
    scriptIn(words) ??
    words.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ")
  );
}

function scriptIn([program = "", flag = "", script, ...rest]: readonly string[]): string | undefined {
  const isShell = /^(\/usr)?(\/bin\/)?(ba|z|da)?sh$/.test(program) && /^-l?c$/.test(flag);
  return isShell && rest.length === 0 ? script : undefined;
}

/** None, unless the line is one command in which the shell will expand nothing. */
function literalWords(line: string): string[] {
  const [command, another] = readScript(line);
  const plain = !another && command?.plain && command.words.every(({ literal }) => literal);
  return plain ? command.words.map(({ text }) => text) : [];
}
