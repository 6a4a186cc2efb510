import type { JsonObject } from "./json.ts";

/**
 * The host's tools, for one thread. The gateway rules on each call and emits its events, so a driver lets these calls
 * through unasked and drops the runtime's own events about them.
 */
export interface ToolMount {
  /** The MCP server's name. */
  readonly name: string;
  /** Streamable HTTP on the workspace's loopback. Its path is the secret; it needs no header. */
  readonly url: string;
  /** Longer than a call may take, the wait for a person included. Raise the CLI's own time-out to this. */
  readonly timeoutMs: number;
  /** Changes when the set of tools does. A session that listed them under another revision must list them again. */
  readonly revision: string;
  /** For a runtime that runs in the host and has no use for MCP. */
  list(): Promise<readonly MountedTool[]>;
  /** With `approved`, the runtime has had this call approved itself, so an `ask` ruling does not ask again. */
  call(call: MountedCall, options: { readonly signal: AbortSignal; readonly approved?: boolean }): Promise<ToolReply>;
}

/** What a tool does: only reads, changes data, runs a program, or acts on the world outside. */
export type ToolPermission = "read" | "write" | "exec" | "external";

export interface MountedTool {
  /** For the model, and for `call`. */
  readonly name: string;
  /** For events and approvals. It differs for a remote server's tool: `server.tool`. */
  readonly eventName: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly permission: ToolPermission;
  /** Whether it may run beside other calls, and whether a call that broke may be repeated. */
  readonly parallel?: boolean;
  readonly idempotent?: boolean;
  readonly policy: "allow" | "ask" | "deny";
}

export interface MountedCall {
  readonly toolCallId: string;
  readonly toolName: string;
  readonly input: unknown;
}

/** What the model is told. */
export interface ToolReply {
  readonly text: string;
  readonly isError: boolean;
}
