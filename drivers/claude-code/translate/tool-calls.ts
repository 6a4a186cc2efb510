import { posix } from "node:path";
import type { CanonicalCall, JsonObject } from "agent-drover/driver";
import { z } from "zod";

export interface ToolCall {
  readonly toolName: string;
  readonly input: object;
}

type Translate = (input: JsonObject, resolve: (path: string) => string) => CanonicalCall | undefined;

function tool<Shape extends z.ZodRawShape>(
  shape: Shape,
  translate: (input: z.infer<z.ZodObject<Shape>>, resolve: (path: string) => string) => CanonicalCall,
): Translate {
  const schema = z.object(shape);
  return (input, resolve) => {
    const { data } = schema.safeParse(input);
    return data && translate(data, resolve);
  };
}

const text = z.string();
const lineCount = z.number().optional().catch(undefined);

const search = tool({ pattern: text, path: text.optional() }, ({ pattern, path }, resolve) => ({
  toolName: "search",
  input: { pattern, path: path && resolve(path) },
}));

const CANONICAL = new Map<string, Translate>(
  Object.entries({
    Bash: tool({ command: text }, (input) => ({ toolName: "exec", input })),
    Read: tool({ file_path: text, offset: lineCount, limit: lineCount }, ({ file_path, offset, limit }, resolve) => ({
      toolName: "read",
      input: { path: resolve(file_path), line: offset, limit },
    })),
    Write: tool({ file_path: text, content: text }, ({ file_path, content }, resolve) => ({
      toolName: "write",
      input: { path: resolve(file_path), content },
    })),
    Edit: tool(
      { file_path: text, old_string: text, new_string: text, replace_all: z.boolean().optional() },
      (it, resolve) => ({
        toolName: "edit",
        input: {
          path: resolve(it.file_path),
          oldText: it.old_string,
          newText: it.new_string,
          ...(it.replace_all && { replaceAll: true }),
        },
      }),
    ),
    // As an edit, so that rules on edits and paths hold for notebooks. The CLI does not say what the cell held.
    NotebookEdit: tool(
      { notebook_path: text, new_source: text.default(""), cell_id: text.optional(), edit_mode: text.optional() },
      ({ notebook_path, new_source, ...cell }, resolve) => ({
        toolName: "edit",
        input: { ...cell, path: resolve(notebook_path), oldText: "", newText: new_source },
      }),
    ),
    Glob: search,
    Grep: search,
    WebSearch: tool({ query: text }, (input) => ({ toolName: "web_search", input })),
    WebFetch: tool({ url: text }, (input) => ({ toolName: "web_fetch", input })),
    Agent: tool({ prompt: text, description: text.optional() }, (input) => ({ toolName: "agent", input })),
  }),
);

/** A call in its canonical form. One that has none, or whose input is malformed, keeps its own name and input. */
export function toolCall(name: string, input: JsonObject, root: string): ToolCall {
  const resolve = (path: string): string => (path.startsWith("~") ? path : posix.resolve(root, path));
  return CANONICAL.get(name)?.(input, resolve) ?? { toolName: name.replace(/^mcp__(.+?)__/, "$1."), input };
}

/** Whether `name` is a tool of that MCP server. */
export function isToolOf(server: string | undefined, name: string): boolean {
  return server !== undefined && name.startsWith(`mcp__${server}__`);
}
