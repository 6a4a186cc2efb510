import type { CallName, FeedName, Input, Output } from "./operations/index.ts";

/** How long a handle lets one request wait: short enough for a proxy to leave it open. */
export const WAIT_SECONDS = 25;

export interface RequestOptions {
  /** Stops waiting. It does not stop a turn: `interrupt` does. */
  readonly signal?: AbortSignal;
  /** A request that is sent again with the same key, within a day, gets the first one's reply and does nothing new. */
  readonly idempotencyKey?: string;
}

/** How the handles reach the operations: in this process, or over HTTP. */
export interface Transport {
  call<Name extends CallName>(name: Name, input: Input<Name>, options?: RequestOptions): Promise<Output<Name>>;
  feed<Name extends FeedName>(name: Name, input: Input<Name>, options?: RequestOptions): AsyncIterable<Output<Name>>;
  close(): Promise<void>;
}
