import type { Host } from "../host/host.ts";
import { closedError } from "../host/wakeups.ts";
import { onAbort } from "../port/abort.ts";
import { DroverError } from "../port/errors.ts";
import type { JsonObject } from "../port/json.ts";
import { Label, parseInput } from "../resources/common.ts";
import type { Token } from "../resources/token.ts";
import { authorize } from "./authorize.ts";
import type { Call, Feed, Operation } from "./operation.ts";
import { type CallName, type FeedName, type OperationName, type Output, operations } from "./operations/index.ts";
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
  const operation: Call = operations[name];
  const input = await admit(host, name, rawInput, token);
  const run = (idSeed?: string): Promise<Output<Name>> =>
    operation.run(host, input, { signal, idSeed }) as Promise<Output<Name>>;
  if (idempotencyKey === undefined || routeOf(name).method !== "POST") return run();
  const key = parseInput(Label, idempotencyKey, "Idempotency-Key");
  return host.idempotency.once({ scope: [token?.id, name, input.id], key, input, signal }, run);
}

export async function invokeFeed<Name extends FeedName>(
  host: Host,
  name: Name,
  rawInput: unknown,
  { signal, token }: InvokeOptions = {},
): Promise<AsyncIterable<Output<Name>[]>> {
  const operation: Feed = operations[name];
  const input = await admit(host, name, rawInput, token);
  const stop = new AbortController();
  const batches = (await operation.run(host, input, { signal: stop.signal })) as AsyncIterable<Output<Name>[]>;

  return (async function* whileAllowed(): AsyncGenerator<Output<Name>[]> {
    using _listening = onAbort(signal, () => stop.abort(signal?.reason));
    const lapsed = (): void => stop.abort(new DroverError("unauthorized", "The token was revoked, or has expired."));
    if (token) host.tokens.lapse(token, stop.signal).then(lapsed, (error: unknown) => stop.abort(error));
    try {
      yield* batches;
    } finally {
      stop.abort(null);
    }
  })();
}

async function admit(
  host: Host,
  name: OperationName,
  rawInput: unknown,
  token: Token | undefined,
): Promise<JsonObject> {
  if (host.isClosed) throw closedError();
  const operation: Operation = operations[name];
  const input = parseInput(operation.input, rawInput);
  return token ? authorize(host, name, input, token) : input;
}
