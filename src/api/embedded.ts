import { DroverError, messageOf } from "../port/errors.ts";
import { streamOf } from "./bytes.ts";
import { invokeCall, invokeDownload, invokeFeed, invokeUpload } from "./invoke.ts";
import type { FeedName, Input, Output } from "./operations/index.ts";
import type { Service } from "./service.ts";
import type { RequestOptions, Transport } from "./transport.ts";

/** Values pass through JSON here too, so a program behaves the same embedded and over HTTP. */
export function embeddedTransport(service: Service): Transport {
  async function* feed<Name extends FeedName>(
    name: Name,
    input: Input<Name>,
    options?: RequestOptions,
  ): AsyncIterable<Output<Name>> {
    for await (const batch of await invokeFeed(service.host, name, input, options)) yield* batch;
  }
  return {
    call: async (name, input, options) =>
      throughJson(await invokeCall(service.host, name, throughJson(input), options)),
    feed,
    download: async (name, input, options) => streamOf(await invokeDownload(service.host, name, input, options)),
    upload: (name, input, content, options) => invokeUpload(service.host, name, input, streamOf(content), options),
    close: () => service.close(),
  };
}

function throughJson<Value>(value: Value): Value {
  try {
    return value === undefined ? value : JSON.parse(JSON.stringify(value));
  } catch (cause) {
    throw new DroverError("invalid_request", `Invalid request. It is not JSON: ${messageOf(cause)}.`, { cause });
  }
}
