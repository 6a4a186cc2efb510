import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { AdapterOptions, Caller } from "../adapters/exchange.ts";
import { agUiResponse, resumeUiMessageResponse, uiMessageResponse } from "../adapters/index.ts";
import { type InvokeOptions, invokeCall, invokeFeed } from "../api/invoke.ts";
import type { FeedName, Input, Output } from "../api/operations/index.ts";
import type { RequestOptions } from "../api/transport.ts";
import type { Host } from "../host/host.ts";
import { parseBody } from "./input.ts";

/** Routes that chat libraries can point at. They reach the operations as their caller, so the same rules hold. */
export function addAdapterRoutes(
  app: FastifyInstance,
  host: Host,
  optionsOf: (reply: FastifyReply) => InvokeOptions,
): void {
  const serve =
    (respond: (drover: Caller, options: AdapterOptions) => Promise<Response>) =>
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
  app.post("/v1/threads/:id/ai-sdk", serve(uiMessageResponse));
  app.get("/v1/threads/:id/ai-sdk/:chatId/stream", serve(resumeUiMessageResponse));
  app.post("/v1/threads/:id/ag-ui", serve(agUiResponse));
}
