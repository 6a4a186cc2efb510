/** `agent-drover/client`: the library's interface over HTTP, for Node and browsers. */

import "./dispose.ts";
import { type Drover, droverHandle } from "../api/handles/drover.ts";
import { type ConnectOptions, httpTransport } from "./transport.ts";

export type * from "../api/types.ts";
export * from "../chat/index.ts";
export { DroverError, Failure, hasCode } from "../port/errors.ts";
export type { ConnectOptions };

/** Sends nothing until the first call. */
export function connect(options: ConnectOptions): Drover {
  return droverHandle(httpTransport(options));
}
