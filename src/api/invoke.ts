import type { Host } from "../host/host.ts";
import { closedError } from "../host/wakeups.ts";
import { Label, parseInput } from "../resources/common.ts";
import type { Call, Feed } from "./operation.ts";
import { type CallName, type FeedName, type Output, operations } from "./operations/index.ts";
import { routeOf } from "./routes.ts";
import type { RequestOptions } from "./transport.ts";

/** The one way in, for the library and for HTTP: checks the input, honours an idempotency key, and runs the operation. */
export async function invokeCall<Name extends CallName>(
  host: Host,
  name: Name,
  rawInput: unknown,
  { signal = new AbortController().signal, idempotencyKey }: RequestOptions = {},
): Promise<Output<Name>> {
  if (host.isClosed) throw closedError();
  const operation: Call = operations[name];
  const input = parseInput(operation.input, rawInput);
  const run = (idSeed?: string): Promise<Output<Name>> =>
    operation.run(host, input, { signal, idSeed }) as Promise<Output<Name>>;
  if (idempotencyKey === undefined || routeOf(name).method !== "POST") return run();
  const key = parseInput(Label, idempotencyKey, "Idempotency-Key");
  return host.idempotency.once({ scope: [name, input.id], key, input, signal }, run);
}

export async function invokeFeed<Name extends FeedName>(
  host: Host,
  name: Name,
  rawInput: unknown,
  { signal = new AbortController().signal }: RequestOptions = {},
): Promise<AsyncIterable<Output<Name>[]>> {
  if (host.isClosed) throw closedError();
  const operation: Feed = operations[name];
  return operation.run(host, parseInput(operation.input, rawInput), { signal }) as Promise<
    AsyncIterable<Output<Name>[]>
  >;
}
