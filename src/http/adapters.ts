import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { RunInput } from "../adapters/ag-ui/request.ts";
import { ChatRequest } from "../adapters/ai-sdk/request.ts";
import type { AdapterOptions, Caller } from "../adapters/exchange.ts";
import { agUiResponse, resumeUiMessageResponse, uiMessageResponse } from "../adapters/index.ts";
import { type InvokeOptions, invokeCall, invokeFeed } from "../api/invoke.ts";
import type { FeedName, Input, Output } from "../api/operations/index.ts";
import type { RequestOptions } from "../api/transport.ts";
import type { Host } from "../host/host.ts";
import { ById } from "../resources/common.ts";
import { parseBody } from "./input.ts";

export interface AdapterRoute {
  readonly method: "GET" | "POST";
  readonly path: string;
  readonly summary: string;
  /** The fields that are read from the path and the body. */
  readonly input: z.ZodObject;
  /** What each status means. */
  readonly replies: { readonly 200: string; readonly 204?: string };
  respond(drover: Caller, options: AdapterOptions): Promise<Response>;
}

const UI_MESSAGE_STREAM = "Server-sent events: the AI SDK's UI message stream.";

export const ADAPTER_ROUTES: Record<string, AdapterRoute> = {
  aiSdkChat: {
    method: "POST",
    path: "/v1/threads/:id/ai-sdk",
    summary: "Prompt a thread, or answer its card, as the AI SDK's `useChat` does",
    input: ChatRequest.extend(ById.shape),
    replies: { 200: UI_MESSAGE_STREAM },
    respond: uiMessageResponse,
  },
  aiSdkResume: {
    method: "GET",
    path: "/v1/threads/:id/ai-sdk/:chatId/stream",
    summary: "Follow a thread's running turn from its start, as `useChat` does to resume",
    input: ById.extend({ chatId: z.string().describe("The chat's own id. It is not read.") }),
    replies: { 200: UI_MESSAGE_STREAM, 204: "No turn is running." },
    respond: resumeUiMessageResponse,
  },
  agUiRun: {
    method: "POST",
    path: "/v1/threads/:id/ag-ui",
    summary: "Prompt a thread, or answer its card, with an AG-UI `RunAgentInput`",
    input: RunInput.extend(ById.shape),
    replies: { 200: "Server-sent events: those of one AG-UI run." },
    respond: agUiResponse,
  },
};

/** Routes that chat libraries can point at. They reach the operations as their caller, so the same rules hold. */
export function addAdapterRoutes(
  app: FastifyInstance,
  host: Host,
  optionsOf: (reply: FastifyReply) => InvokeOptions,
): void {
  const serve =
    (respond: AdapterRoute["respond"]) =>
    ({ params, body }: FastifyRequest<{ Params: { id: string } }>, reply: FastifyReply): Promise<Response> => {
      const { signal, idempotencyKey, ...caller } = optionsOf(reply);
      const drover: Caller = {
        call: (name, input, options) => invokeCall(host, name, input, { ...options, ...caller }),
        async *feed<Name extends FeedName>(
          name: Name,
          input: Input<Name>,
          options?: RequestOptions,
        ): AsyncIterable<Output<Name>> {
          for await (const batch of await invokeFeed(host, name, input, { ...options, ...caller })) yield* batch;
        },
      };
      return respond(drover, { threadId: params.id, body: parseBody(body), signal, idempotencyKey });
    };
  for (const { method, path, respond } of Object.values(ADAPTER_ROUTES))
    app.route({ method, url: path, handler: serve(respond) });
}
