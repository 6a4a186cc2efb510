import { onAbort } from "../port/abort.ts";

export interface Linked extends Disposable {
  readonly signal: AbortSignal;
  abort(reason?: unknown): void;
}

/** Aborts with its parent, and when it is disposed. Unlike `AbortSignal.any`, it leaves nothing on the parent. */
export function linked(parent: AbortSignal | undefined, onDispose?: () => void): Linked {
  const controller = new AbortController();
  const listening = onAbort(parent, () => controller.abort(parent?.reason));
  return {
    signal: controller.signal,
    abort: (reason) => controller.abort(reason),
    [Symbol.dispose]: () => {
      listening[Symbol.dispose]();
      onDispose?.();
      controller.abort();
    },
  };
}

/** A client's open requests. They share no signal, because Node warns of a leak at its eleventh listener. */
export class Requests {
  readonly #open = new Set<Linked>();
  #closedFor: Error | undefined;

  open(signal: AbortSignal | undefined): Linked {
    const request = linked(signal, () => this.#open.delete(request));
    this.#open.add(request);
    if (this.#closedFor) request.abort(this.#closedFor);
    return request;
  }

  /** Ends them, and all later ones. */
  close(reason: Error): void {
    this.#closedFor = reason;
    for (const request of this.#open) request.abort(reason);
  }
}
