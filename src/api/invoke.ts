import type { Host } from "../host/host.ts";
import { closedError } from "../host/wakeups.ts";
import { abortable, onAbort } from "../port/abort.ts";
import { DroverError } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { Label, parseInput } from "../resources/common.ts";
import type { Token } from "../resources/token.ts";
import { authorize } from "./authorize.ts";
import { dispatch } from "./dispatch.ts";
import type { Operation } from "./operation.ts";
import {
  type CallName,
  type DownloadName,
  type FeedName,
  type OperationName,
  type Output,
  operations,
  type UploadName,
} from "./operations/index.ts";
import { routeOf } from "./routes.ts";
import type { RequestOptions } from "./transport.ts";

export interface InvokeOptions extends RequestOptions {
  /** Absent: the caller is the operator. */
  readonly token?: Token;
}

/** The one way in, for the library and for HTTP: checks the input and the caller, and honours an idempotency key. */
export async function invokeCall<Name extends CallName>(
  host: Host,
  name: Name,
  rawInput: unknown,
  { signal = new AbortController().signal, idempotencyKey, token }: InvokeOptions = {},
): Promise<Output<Name>> {
  const input = await admit(host, name, rawInput, token);
  const run = (idSeed?: string): Promise<Output<Name>> =>
    dispatch(host, { name, input, signal, idSeed }) as Promise<Output<Name>>;
  if (token && routeOf(name).method === "GET" && input.wait) {
    using allowed = whileAllowed(host, token, signal);
    return (await dispatch(host, { name, input, signal: allowed.signal })) as Output<Name>;
  }
  if (idempotencyKey === undefined || routeOf(name).method !== "POST") return run();
  const key = parseInput(Label, idempotencyKey, "Idempotency-Key");
  return host.idempotency.once({ scope: [token?.id, name, input.id], key, input, signal }, run);
}

export async function invokeFeed<Name extends FeedName>(
  host: Host,
  name: Name,
  rawInput: unknown,
  { signal, token, idempotencyKey }: InvokeOptions = {},
): Promise<AsyncIterable<Output<Name>[]>> {
  const input = await admit(host, name, rawInput, token);
  const stop = new AbortController();
  const start = (): Promise<unknown> => dispatch(host, { name, input, signal: stop.signal });
  let started: unknown;
  if (idempotencyKey === undefined || routeOf(name).method !== "POST") started = await start();
  else {
    const key = parseInput(Label, idempotencyKey, "Idempotency-Key");
    await host.idempotency.once({ scope: [token?.id, name, input.id], key, input, signal }, async () => {
      started = await start();
    });
  }
  if (!started) throw new DroverError("conflict", "This request was served already, and its stream was not kept.");
  const batches = started as AsyncIterable<Output<Name>[]>;

  return (async function* follow(): AsyncGenerator<Output<Name>[]> {
    using allowed = whileAllowed(host, token, signal);
    onAbort(allowed.signal, () => stop.abort(allowed.signal.reason));
    yield* batches;
  })();
}

export async function invokeDownload(
  host: Host,
  name: DownloadName,
  rawInput: unknown,
  { signal = new AbortController().signal, token }: InvokeOptions = {},
): Promise<AsyncIterable<Uint8Array>> {
  const bytes = await dispatch(host, { name, input: await admit(host, name, rawInput, token), signal });
  return until(signal, bytes as AsyncIterable<Uint8Array>);
}

export async function invokeUpload(
  host: Host,
  name: UploadName,
  rawInput: unknown,
  content: AsyncIterable<Uint8Array>,
  { signal = new AbortController().signal, token }: InvokeOptions = {},
): Promise<void> {
  await dispatch(host, {
    name,
    input: await admit(host, name, rawInput, token),
    signal,
    content: until(signal, content),
  });
}

/** For what stays open. Its signal aborts when the caller leaves, when the token lapses, and when it is disposed. */
function whileAllowed(
  host: Host,
  token: Token | undefined,
  signal: AbortSignal | undefined,
): Disposable & { readonly signal: AbortSignal } {
  const stop = new AbortController();
  const listening = onAbort(signal, () => stop.abort(signal?.reason));
  const lapsed = (): void => stop.abort(new DroverError("unauthorized", "The token was revoked, or has expired."));
  if (token) host.tokens.lapse(token, stop.signal).then(lapsed, (error: unknown) => stop.abort(error));
  return {
    signal: stop.signal,
    [Symbol.dispose](): void {
      listening[Symbol.dispose]();
      stop.abort(null);
    },
  };
}

async function* until(signal: AbortSignal | undefined, bytes: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const chunks = bytes[Symbol.asyncIterator]();
  try {
    for (let next = await abortable(chunks.next(), signal); !next.done; next = await abortable(chunks.next(), signal))
      yield next.value;
  } finally {
    // Not awaited: a source that has stalled answers only after its next chunk.
    chunks.return?.().catch(() => {});
  }
}

async function admit(
  host: Host,
  name: OperationName,
  rawInput: unknown,
  token: Token | undefined,
): Promise<JsonObject> {
  if (host.lifecycle.isClosed) throw closedError();
  const operation: Operation = operations[name];
  const input = parseInput(operation.input, rawInput);
  return token ? authorize(host, name, input, token) : input;
}
