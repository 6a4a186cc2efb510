/**
 * The tools that look the same on every runtime, as `toolName`, `input` and `result` of the tool events. Any other tool
 * keeps its native name and shapes; a third party's MCP tool is `server.tool`. What a runtime does not report is absent.
 */
export interface CanonicalTools {
  exec: {
    input: { command: string; cwd?: string };
    /** A runtime that merges the two streams puts both in `stdout`. A non-zero exit is a `failed` call. */
    result: { stdout: string; stderr?: string; exitCode?: number };
  };
  read: { input: { path: string; line?: number; limit?: number }; result: { content: string; totalLines?: number } };
  write: { input: { path: string; content: string }; result: FileChanges };
  edit: { input: { path: string; oldText: string; newText: string }; result: FileChanges };
  apply_patch: { input: FileChanges; result: FileChanges };
  search: { input: { pattern?: string; path?: string }; result: { content: string } };
  web_search: { input: { query: string }; result: { content?: string; results?: { title: string; url: string }[] } };
  web_fetch: { input: { url: string }; result: { content: string } };
  /** Starts a sub-agent, whose activity names this call in `parentToolCallId`. */
  agent: { input: { prompt?: string; description?: string }; result: { content?: string } };
}

export interface FileChanges {
  changes: FileChange[];
}

export interface FileChange {
  /** Absolute, inside the workspace. */
  path: string;
  kind: "add" | "update" | "delete";
  movedTo?: string;
  /** Unified-diff hunks, each from its `@@` line on. */
  diff: string;
}

/** A canonical tool's name with its input, for translators to return. */
export type CanonicalCall = {
  [Name in keyof CanonicalTools]: { toolName: Name; input: CanonicalTools[Name]["input"] };
}[keyof CanonicalTools];
