import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import {
  defineTool,
  type FileTexts,
  fileChange,
  readFileIfPresent,
  type Tool,
  type ToolResult,
  toolResult,
  type Workspace,
} from "agent-drover/driver";
import { z } from "zod";

const MAX_FILE_BYTES = 16 * 1024 * 1024;
const MAX_LINES = 1500;
/** Below the executor's limit, so that a page ends at a line and says where the next begins. */
const MAX_PAGE_BYTES = 28 * 1024;

const path = z.string().min(1).describe("Absolute, or from the project's directory.");
const ReadInput = z.object({
  path,
  line: z.int().positive().nullish().describe("The first line to show, counted from 1."),
  limit: z.int().positive().nullish().describe("How many lines."),
});
const WriteInput = z.object({ path, content: z.string() });
const EditInput = z.object({
  path,
  oldText: z.string().min(1).describe("Must occur exactly once, unless replaceAll is set."),
  newText: z.string(),
  replaceAll: z.boolean().nullish(),
});

export function readTool(workspace: Workspace): Tool {
  return defineTool({
    name: "read",
    description: "Reads a text file, or lists a directory.",
    input: ReadInput,
    permission: "read",
    async run({ path, line, limit }): Promise<ToolResult> {
      const absolute = posix.resolve(workspace.root, path);
      const text = await readText(workspace, absolute).catch((error: unknown) =>
        listDirectory(workspace, absolute).catch(() => Promise.reject(error)),
      );
      return page(text, line ?? 1, Math.min(limit ?? MAX_LINES, MAX_LINES));
    },
  });
}

export function writeTool(workspace: Workspace): Tool {
  return defineTool({
    name: "write",
    description: "Creates a file, or replaces all of one. Missing directories are made.",
    input: WriteInput,
    permission: "write",
    async run({ path, content }): Promise<ToolResult> {
      const absolute = posix.resolve(workspace.root, path);
      const oldText = (await readFileIfPresent(workspace, absolute, MAX_FILE_BYTES))?.toString();
      return change(workspace, { path: absolute, oldText, newText: content });
    },
  });
}

export function editTool(workspace: Workspace): Tool {
  return defineTool({
    name: "edit",
    description: "Replaces an exact piece of a text file.",
    input: EditInput,
    permission: "write",
    async run(edit): Promise<ToolResult> {
      const absolute = posix.resolve(workspace.root, edit.path);
      const oldText = await readText(workspace, absolute);
      return change(workspace, { path: absolute, oldText, newText: applyEdit(oldText, edit) });
    },
  });
}

/** Anything but UTF-8 is refused, since writing it back would damage it. */
async function readText(workspace: Workspace, path: string): Promise<string> {
  const bytes = await readFileIfPresent(workspace, path, MAX_FILE_BYTES);
  if (!bytes) throw new Error(`There is no file ${path}.`);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text. Use a command for it.`);
  return bytes.toString();
}

async function listDirectory({ files }: Workspace, path: string): Promise<string> {
  const names = (await files.list(path)).map(({ name, kind }) => `${name}${kind === "directory" ? "/" : ""}\n`);
  return names.sort().join("");
}

function page(text: string, first: number, limit: number): ToolResult {
  const lines = text ? text.split(/(?<=\n)/) : [];
  let bytes = 0;
  const shown = lines.slice(first - 1, first - 1 + limit).filter((line, index) => {
    bytes += Buffer.byteLength(line);
    return index === 0 || bytes <= MAX_PAGE_BYTES;
  });
  const [content, next, totalLines] = [shown.join(""), first + shown.length, lines.length];
  const more = next <= totalLines ? `\n[There are ${totalLines} lines. Go on from line ${next}.]` : "";
  return toolResult({
    forModel: content ? content + more : `[There are ${totalLines} lines.]`,
    forUser: { content, totalLines },
  });
}

function applyEdit(text: string, { oldText, newText, replaceAll }: z.infer<typeof EditInput>): string {
  // Models write `\n` whatever the file uses.
  const usesCrlf = text.includes("\r\n") && !/(?<!\r)\n/.test(text);
  const inFileStyle = (piece: string): string => (usesCrlf ? piece.replace(/\r?\n/g, "\r\n") : piece);
  const pieces = text.split(inFileStyle(oldText));
  if (pieces.length === 1) throw new Error("oldText is not in the file. Read it again, and copy the text exactly.");
  if (pieces.length > 2 && !replaceAll)
    throw new Error(`oldText occurs ${pieces.length - 1} times. Include more of its surroundings, or set replaceAll.`);
  return pieces.join(inFileStyle(newText));
}

async function change({ files }: Workspace, texts: FileTexts & { readonly newText: string }): Promise<ToolResult> {
  await files.write(texts.path, texts.newText, { followLink: true });
  const verb = texts.oldText === undefined ? "Created" : "Changed";
  return toolResult({ forModel: `${verb} ${texts.path}.`, forUser: { changes: [fileChange(texts)] } });
}
