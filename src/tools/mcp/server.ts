import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  type Tool as ListedTool,
  ListToolsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import type { TurnChannel } from "../../port/context.ts";
import type { JsonObject } from "../../port/json.ts";
import type { ToolReply } from "../../port/tool-mount.ts";
import type { Tool } from "../tool.ts";
import { AskRequest, AskResult, IMPLEMENTATION, LONGEST_TIMEOUT_MS, TRAITS_KEY } from "./extensions.ts";
import { HttpTransport } from "./http-transport.ts";

export interface ToolService {
  list(): Promise<readonly Tool[]>;
  call(request: ToolRequest): Promise<ToolReply & { readonly meta?: JsonObject }>;
}

export interface ToolRequest {
  readonly toolName: string;
  readonly input: unknown;
  readonly meta?: JsonObject;
  /** Aborts when the client cancels the call or hangs up. */
  readonly signal: AbortSignal;
  /** Puts a card to the client. Only Drover's gateway knows how to show one. */
  readonly ask: TurnChannel["ask"];
  progress(text: string): void;
}

export const HEARTBEAT_MS = 5000;

/** Serves tools over MCP. Give the transport each HTTP request, and close it to cancel all calls. */
export async function openToolServer(service: ToolService, heartbeatMs = HEARTBEAT_MS): Promise<HttpTransport> {
  const transport = new HttpTransport();
  const server = new Server(IMPLEMENTATION, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async () => ({ tools: (await service.list()).map(listed) }));
  server.setRequestHandler(
    CallToolRequestSchema,
    async ({ params }, { signal, requestId, sendRequest, sendNotification }) => {
      const progressToken = params._meta?.progressToken;
      let progress = 0;
      const report = (message?: string): void => {
        if (progressToken === undefined) transport.keepAlive(requestId);
        else
          void sendNotification({
            method: "notifications/progress",
            params: { progressToken, progress: ++progress, message },
          });
      };
      const heartbeat = setInterval(report, heartbeatMs);
      try {
        const { text, isError, meta } = await service.call({
          toolName: params.name,
          input: params.arguments ?? {},
          meta: params._meta,
          signal,
          progress: report,
          ask: (card, options) =>
            sendRequest({ method: AskRequest.shape.method.value, params: card }, AskResult, {
              ...options,
              timeout: LONGEST_TIMEOUT_MS,
            }).catch(() => ({ status: "cancelled" })),
        });
        return { content: [{ type: "text", text }], isError, _meta: meta };
      } finally {
        clearInterval(heartbeat);
      }
    },
  );
  await server.connect(transport);
  return transport;
}

function listed({ name, description, inputSchema, permission, idempotent, timeoutMs }: Tool): ListedTool {
  return {
    name,
    description,
    inputSchema: { ...inputSchema, type: "object" },
    annotations: { readOnlyHint: permission === "read", idempotentHint: idempotent },
    _meta: { [TRAITS_KEY]: { permission, timeoutMs } },
  };
}
