import type { RequestOptions } from "../../api/transport.ts";
import { eventStream } from "../event-stream.ts";
import { type AdapterOptions, act, type Caller, chunksOf, type Stretch } from "../exchange.ts";
import { readChatRequest } from "./request.ts";
import { UiMessageTranslator } from "./translate.ts";

/** Answers a request of `useChat` with a UI message stream. A request that is refused throws a `DroverError`. */
export async function uiMessageResponse(drover: Caller, options: AdapterOptions): Promise<Response> {
  return respond(drover, await act(drover, readChatRequest(options.body), options), options.signal);
}

/** Answers `useChat({ resume: true })`: the running turn from its start, or 204 if there is none. */
export async function resumeUiMessageResponse(
  drover: Caller,
  { threadId, signal }: { readonly threadId: string } & Pick<RequestOptions, "signal">,
): Promise<Response> {
  const { activeTurnId } = await drover.call("getThread", { id: threadId }, { signal });
  return activeTurnId ? respond(drover, { turnId: activeTurnId }, signal) : new Response(null, { status: 204 });
}

function respond(drover: Caller, stretch: Stretch, caller?: AbortSignal): Response {
  return eventStream(
    async function* (signal) {
      yield { type: "start", messageId: stretch.turnId };
      yield* chunksOf(drover, { ...stretch, signal }, new UiMessageTranslator());
      yield "[DONE]";
    },
    { signal: caller, headers: { "x-vercel-ai-ui-message-stream": "v1" } },
  );
}
