import type { Content } from "./bytes.ts";
import type { CallName, DownloadName, FeedName, Input, Output, UploadName } from "./operations/index.ts";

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
  /** Read the stream to its end, or cancel it. */
  download<Name extends DownloadName>(
    name: Name,
    input: Input<Name>,
    options?: RequestOptions,
  ): Promise<ReadableStream<Uint8Array>>;
  upload<Name extends UploadName>(
    name: Name,
    input: Input<Name>,
    content: Content,
    options?: RequestOptions,
  ): Promise<void>;
  close(): Promise<void>;
}
