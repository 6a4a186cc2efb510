import { type Deferred, deferred, type Failure, type RpcId } from "agent-drover/driver";
import { Notification, Request } from "./wire.ts";

/** Hears what concerns one native thread. */
export interface Listener {
  notified(notification: Notification): void;
  /** `signal` aborts when Codex withdraws the request, or ends. */
  requested(request: Request, signal: AbortSignal): Promise<unknown>;
  /** A model call of this thread met a fault that retrying won't mend. */
  faulted(failure: Failure): void;
  /** The process ended. */
  lost(failure: Failure): void;
}

const CLAIM_MS = 5000;

/** Sorts the messages of one process by thread. */
export class Router {
  readonly #listeners = new Map<string, Listener>();
  /** A sub-agent's thread can speak a moment before its parent's item names it. */
  readonly #unclaimed = new Map<string, { backlog: Notification[]; claim: Deferred<Listener> }>();
  readonly #openRequests = new Map<RpcId, AbortController>();

  listen(threadId: string, listener: Listener): Disposable {
    const early = this.#unclaimed.get(threadId);
    this.#unclaimed.delete(threadId);
    this.#listeners.set(threadId, listener);
    for (const notification of early?.backlog ?? []) listener.notified(notification);
    early?.claim.resolve(listener);
    return { [Symbol.dispose]: () => this.#listeners.get(threadId) === listener && this.#listeners.delete(threadId) };
  }

  notified(method: string, params: unknown): void {
    const notification = Notification.safeParse({ method, params }).data;
    if (!notification) return;
    if (notification.method === "serverRequest/resolved") {
      this.#openRequests.get(notification.params.requestId)?.abort();
      return;
    }
    const { threadId } = notification.params;
    const listener = this.#listeners.get(threadId);
    if (listener) listener.notified(notification);
    else if (this.#unclaimed.has(threadId)) this.#unclaimed.get(threadId)?.backlog.push(notification);
    else if (method === "turn/started") this.#awaitClaim(threadId, notification);
  }

  /** Codex takes an error in reply to an approval for a refusal. */
  requested(method: string, params: unknown, id: RpcId): Promise<unknown> | undefined {
    const request = Request.safeParse({ method, params }).data;
    return request && this.#serve(request, id);
  }

  faulted(threadId: string, failure: Failure): void {
    this.#listeners.get(threadId)?.faulted(failure);
  }

  lost(failure: Failure): void {
    for (const request of this.#openRequests.values()) request.abort(failure);
    for (const listener of [...this.#listeners.values()]) listener.lost(failure);
  }

  async #serve(request: Request, id: RpcId): Promise<unknown> {
    const { threadId } = request.params;
    const withdrawal = new AbortController();
    this.#openRequests.set(id, withdrawal);
    try {
      const listener = this.#listeners.get(threadId) ?? (await this.#unclaimed.get(threadId)?.claim.promise);
      if (!listener) throw new Error("The thread is not open.");
      return await listener.requested(request, withdrawal.signal);
    } finally {
      this.#openRequests.delete(id);
    }
  }

  #awaitClaim(threadId: string, first: Notification): void {
    const claim = deferred<Listener>();
    this.#unclaimed.set(threadId, { backlog: [first], claim });
    setTimeout(() => {
      this.#unclaimed.delete(threadId);
      claim.reject(new Error("The thread is not open."));
    }, CLAIM_MS).unref();
  }
}
