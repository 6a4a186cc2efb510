import type { Failure } from "./errors.ts";

/** What a process may reach through the key broker, which adds the real credential outside the workspace. */
export interface BrokerSpec {
  /** The endpoint that `BrokerGrant.url` stands for. */
  readonly upstream: string;
  /** The only requests that are forwarded. */
  readonly routes: readonly BrokerRoute[];
  /**
   * Called when a request met a fault that retrying won't mend: a refused credential or a dead endpoint. The CLI gets an
   * error too, but may retry for minutes, so fail the turn from here. The request's headers say whose turn it was.
   */
  onFault?(fault: BrokerFault): void;
}

export interface BrokerRoute {
  readonly method: "GET" | "POST";
  /** Below the upstream's own path, without the query. A final `*` stands for any rest. */
  readonly path: string;
}

export interface BrokerFault {
  readonly failure: Failure;
  readonly path: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
}

export interface BrokerGrant {
  /** Plain HTTP on the workspace's loopback. Give it to the CLI as its base URL. */
  readonly url: string;
  /** Give it to the CLI as its key. The broker puts the real one in whichever header carries it. */
  readonly placeholder: string;
}
