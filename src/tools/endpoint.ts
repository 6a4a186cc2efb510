import type { IncomingMessage, ServerResponse } from "node:http";
import type { HttpTransport } from "./mcp/http-transport.ts";
import type { ToolService } from "./mcp/server.ts";

/** An MCP endpoint that loads the SDK only when its first request comes. */
export class Endpoint {
  readonly #service: ToolService;
  #transport?: Promise<HttpTransport>;
  #closed = false;

  constructor(service: ToolService) {
    this.#service = service;
  }

  async handle(request: IncomingMessage, response: ServerResponse, body?: unknown): Promise<void> {
    if (this.#closed) return void response.writeHead(404).end();
    this.#transport ??= import("./mcp/server.ts").then(({ openToolServer }) => openToolServer(this.#service));
    await (await this.#transport).handle(request, response, body);
  }

  /** Cancels the calls in progress. */
  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#transport)?.close();
  }
}
