import { createParser } from "eventsource-parser";
import { type Content, isStream } from "../api/bytes.ts";
import type {
  CallName,
  DownloadName,
  FeedName,
  Input,
  OperationName,
  Output,
  UploadName,
} from "../api/operations/index.ts";
import { END_OF_FEED, routeOf } from "../api/routes.ts";
import type { RequestOptions, Transport } from "../api/transport.ts";
import { DroverError, hasCode } from "../port/errors.ts";
import { buildRequest, errorOf, requireType, serviceUrl } from "./request.ts";
import { type Linked, linked, Requests } from "./requests.ts";
import { Retry } from "./retry.ts";

/** The service sends a heartbeat every 15 s, so a stream that is silent for this long is dead. */
const STREAM_SILENCE_MS = 45_000;
/** A stream that stayed open this long has ended an outage, even if it had nothing to say. */
const STEADY_MS = 1000;

export interface ConnectOptions {
  /** As `drover serve` printed it. */
  readonly url: string;
  readonly token: string;
  /** How long to keep trying a service that has answered before and now does not. Default: one minute. */
  readonly retryMs?: number;
  readonly fetch?: typeof fetch;
}

export function httpTransport({ url, token, retryMs = 60_000, fetch: send = fetch }: ConnectOptions): Transport {
  const base = serviceUrl(url);
  const requests = new Requests();
  let hasAnswered = false;
  // A URL that has never answered is more likely wrong than restarting.
  const newRetry = (signal: AbortSignal, { once = false } = {}): Retry =>
    new Retry({ url: base, signal, patienceMs: () => (once ? 0 : hasAnswered ? retryMs : 500) });

  async function exchange(
    name: OperationName,
    input: object,
    options: RequestOptions & { content?: Content },
  ): Promise<Response> {
    const response = await send(...buildRequest({ base, token, name, input, ...options }));
    hasAnswered = true;
    if (response.ok) return response;
    throw await errorOf(response);
  }

  async function call<Name extends CallName>(
    name: Name,
    input: Input<Name>,
    options: RequestOptions = {},
  ): Promise<Output<Name>> {
    const { method } = routeOf(name);
    const idempotencyKey = options.idempotencyKey ?? (method === "POST" ? randomKey() : undefined);
    using request = requests.open(options.signal);
    const retry = newRetry(request.signal);
    while (true) {
      try {
        const response = await exchange(name, input, { signal: request.signal, idempotencyKey });
        if (response.status === 204) return undefined as Output<Name>;
        await requireType(response, "application/json");
        return (await response.json()) as Output<Name>;
      } catch (error) {
        // An earlier try may have done it.
        if (method === "DELETE" && retry.hasFailed && hasCode(error, "not_found")) return undefined as Output<Name>;
        await retry.after(error);
      }
    }
  }

  async function* feed<Name extends FeedName>(
    name: Name,
    input: Input<Name>,
    options: RequestOptions = {},
  ): AsyncIterable<Output<Name>> {
    using request = requests.open(options.signal);
    // Asking again for a feed that starts something would start it twice.
    let retry = newRetry(request.signal, { once: routeOf(name).method === "POST" });
    let resumed: object = input;
    while (true) {
      using connection = linked(request.signal);
      let steadyAt = Number.POSITIVE_INFINITY;
      try {
        const response = await exchange(name, resumed, { ...options, signal: connection.signal });
        await requireType(response, "text/event-stream");
        steadyAt = Date.now() + STEADY_MS;
        for await (const { id, data } of serverEvents(response, connection)) {
          if (retry.hasFailed) retry = newRetry(request.signal);
          if (id) resumed = { ...input, after: Number(id) };
          if (data) yield JSON.parse(data);
        }
        return;
      } catch (error) {
        if (retry.hasFailed && Date.now() >= steadyAt) retry = newRetry(request.signal);
        await retry.after(error);
      }
    }
  }

  async function download(
    name: DownloadName,
    input: object,
    options: RequestOptions = {},
  ): Promise<ReadableStream<Uint8Array>> {
    const request = requests.open(options.signal);
    const release = (): void => request[Symbol.dispose]();
    try {
      const { body } = await persist(newRetry(request.signal), () => exchange(name, input, { signal: request.signal }));
      const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
      (body ?? new Blob([]).stream()).pipeTo(writable).then(release, release);
      return readable;
    } catch (error) {
      release();
      throw error;
    }
  }

  async function upload(
    name: UploadName,
    input: object,
    content: Content,
    options: RequestOptions = {},
  ): Promise<void> {
    using request = requests.open(options.signal);
    const retry = newRetry(request.signal, { once: isStream(content) });
    await persist(retry, () => exchange(name, input, { signal: request.signal, content }));
  }

  return {
    call,
    feed,
    download,
    upload,
    close: async () => requests.close(new DroverError("closed", "This client has been closed.")),
  };
}

async function persist(retry: Retry, attempt: () => Promise<Response>): Promise<Response> {
  while (true) {
    const response = await attempt().catch((error: unknown) => retry.after(error));
    if (response) return response;
  }
}

/** Yields an empty event for a heartbeat. Throws unless the service ended the stream. */
async function* serverEvents(response: Response, connection: Linked): AsyncGenerator<{ id?: string; data?: string }> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const events: { id?: string; data?: string }[] = [];
  let isWhole = false;
  const parser = createParser({
    onEvent: (event) => events.push(event),
    onComment: (comment) => {
      isWhole = comment.trim() === END_OF_FEED;
      events.push({});
    },
  });
  while (!isWhole) {
    const silence = setTimeout(connection.abort, STREAM_SILENCE_MS);
    const chunk = await reader?.read().finally(() => clearTimeout(silence));
    if (!chunk || chunk.done) throw new Error("the stream was cut");
    parser.feed(chunk.value);
    yield* events.splice(0);
  }
  // Reading on to the body's end lets the connection be used again.
  await reader?.read().catch(() => {});
}

/** `crypto.randomUUID` is missing on a page that was served over plain HTTP. */
function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
