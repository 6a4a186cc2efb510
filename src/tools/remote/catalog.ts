import type { Tool as ListedTool } from "@modelcontextprotocol/sdk/types.js";
import { abortable, withDeadline } from "../../port/abort.ts";
import { messageOf } from "../../port/errors.ts";
import type { Logger } from "../../port/log.ts";
import type { McpServer } from "../settings.ts";

const FRESH_MS = 60_000;
const LIST_TIMEOUT_MS = 10_000;
/** How long a turn waits to see whether a server that was down is back. */
const RETRY_WAIT_MS = 500;

/** The tools that a remote server last listed, shared by all threads that use it. */
export class Catalog {
  /** The same array until the server lists something else. A failed listing leaves it as it was. */
  tools: readonly ListedTool[] = [];
  /** Why the last listing failed. */
  problem?: string;
  readonly #server: McpServer;
  readonly #log: Logger;
  readonly #closed = new AbortController();
  #listedAt?: number;
  #listing?: Promise<void>;

  constructor(server: McpServer, log: Logger) {
    this.#server = server;
    this.#log = log;
  }

  /** Waits for the first listing, and briefly for a retry. A list that is merely old is renewed in the background. */
  async refresh(): Promise<void> {
    if (this.#listedAt === undefined) return this.#list();
    if (this.problem === undefined) {
      if (Date.now() - this.#listedAt > FRESH_MS) void this.#list();
    } else if (!this.#listing) {
      await abortable(this.#list(), AbortSignal.timeout(RETRY_WAIT_MS)).catch(() => {});
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await this.#listing;
  }

  #list(): Promise<void> {
    this.#listing ??= this.#fetch()
      .then(
        (tools) => {
          if (JSON.stringify(tools) !== JSON.stringify(this.tools)) this.tools = tools;
          this.problem = undefined;
        },
        (error: unknown) => {
          this.problem = messageOf(error);
          this.#log.warn({ server: this.#server.name, problem: this.problem }, "Could not list an MCP server's tools");
        },
      )
      .finally(() => {
        this.#listedAt = Date.now();
        this.#listing = undefined;
      });
    return this.#listing;
  }

  async #fetch(): Promise<ListedTool[]> {
    const { Connection } = await import("../mcp/connection.ts");
    const connection = new Connection(this.#server);
    const listing = connection.open().then(() => connection.listTools());
    const late = (): Error => new Error(`it did not answer within ${LIST_TIMEOUT_MS} ms`);
    try {
      return await withDeadline(abortable(listing, this.#closed.signal), LIST_TIMEOUT_MS, late);
    } finally {
      void connection.close();
    }
  }
}
