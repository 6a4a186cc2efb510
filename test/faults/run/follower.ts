import type { StoredEvent } from "../../../src/index.ts";

/** Keeps every event of a thread that a subscriber is shown, through any number of reconnects. */
export class Follower {
  readonly seen: StoredEvent[] = [];
  #connection = new AbortController();

  constructor(
    readonly thread,
    readonly runtime: string,
    readonly onError: (error: unknown) => void,
  ) {
    this.reconnect();
  }

  reconnect() {
    this.stop();
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const follow = async () => {
      for await (const event of this.thread.events({ after: this.seen.at(-1)?.id, signal })) {
        if (signal.aborted) return;
        this.seen.push(event);
      }
    };
    follow().catch((error) => signal.aborted || this.onError(error));
  }

  stop() {
    this.#connection.abort();
  }

  pendingDecisions() {
    const latest = new Map(this.seen.flatMap((event) => ("decisionId" in event ? [[event.decisionId, event]] : [])));
    return [...latest.values()].filter(({ status }) => status === "pending");
  }
}
