import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { abortable } from "../../port/abort.ts";
import type { JsonObject } from "../../port/json.ts";
import type { CallContext, Connection } from "../mcp/connection.ts";
import type { McpServer } from "../settings.ts";

const IDLE_MS = 10 * 60_000;

/**
 * One thread's sessions with a remote server, so that what a server keeps in a session never reaches another thread.
 * Calls in a row share a session; a call beside another opens its own.
 */
export class Sessions {
  readonly #server: McpServer;
  #idle?: { readonly connection: Connection; readonly timer: NodeJS.Timeout };
  #closed = false;

  constructor(server: McpServer) {
    this.#server = server;
  }

  async call(name: string, input: JsonObject, context: CallContext): Promise<CallToolResult> {
    const { Connection, SessionLost } = await import("../mcp/connection.ts");
    const reused = this.#take();
    const connection = reused ?? new Connection(this.#server);
    try {
      if (!reused) await abortable(connection.open(), context.signal);
      const result = await connection.call(name, input, context);
      this.#keep(connection);
      return result;
    } catch (error) {
      void connection.close();
      if (reused && error instanceof SessionLost) return this.call(name, input, context);
      throw error;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#take()?.close();
  }

  #keep(connection: Connection): void {
    if (this.#idle || this.#closed) void connection.close();
    else this.#idle = { connection, timer: setTimeout(() => this.#take()?.close(), IDLE_MS).unref() };
  }

  #take(): Connection | undefined {
    const idle = this.#idle;
    this.#idle = undefined;
    clearTimeout(idle?.timer);
    return idle?.connection;
  }
}
