import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import {
  CallToolRequestSchema,
  ErrorCode,
  type Tool as ListedTool,
  ListToolsRequestSchema,
  McpError,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import type { TurnChannel } from "../../port/context.ts";
import type { JsonObject } from "../../port/json.ts";
import type { ToolReply } from "../../port/tool-mount.ts";
import type { Tool } from "../tool.ts";
import { AskRequest, AskResult, IMPLEMENTATION, LONGEST_TIMEOUT_MS, TRAITS_KEY } from "./extensions.ts";
import { HttpTransport } from "./http-transport.ts";

export interface ToolService {
  list(): Promise<readonly Tool[]>;
  call(request: ToolRequest): Promise<ToolReply & { readonly meta?: JsonObject; readonly isUnknown?: boolean }>;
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

/** With the full schema here, SDK 1.32 answers a malformed call as an internal error, before its own check can refuse it. */
const ANY_CALL = z.looseObject({ method: CallToolRequestSchema.shape.method });

/** Serves tools over MCP. Give the transport each HTTP request, and close it to cancel all calls. */
export async function openToolServer(service: ToolService, heartbeatMs = HEARTBEAT_MS): Promise<HttpTransport> {
  const transport = new HttpTransport();
  const server = new Server(IMPLEMENTATION, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, async ({ params }) => {
    if (params?.cursor) throw new McpError(ErrorCode.InvalidParams, "There is no such cursor: the tools fit one page.");
    return { tools: (await service.list()).map(listed) };
  });
  server.setRequestHandler(ANY_CALL, async (request, { signal, requestId, sendRequest, sendNotification }) => {
    const { params } = CallToolRequestSchema.parse(request);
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
      const { text, isError, meta, isUnknown } = await service.call({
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
      if (isUnknown) throw new McpError(ErrorCode.InvalidParams, text);
      return { content: [{ type: "text", text }], isError, _meta: meta };
    } finally {
      clearInterval(heartbeat);
    }
  });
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
