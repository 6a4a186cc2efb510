/** Calls `listener` when `signal` aborts, or at once if it has. Dispose to stop listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): Disposable {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal?.removeEventListener("abort", listener) };
}

/** Stops waiting for `work` when `signal` aborts, and rejects with its reason. The work itself goes on. */
export function abortable<Value>(work: Promise<Value>, signal: AbortSignal | undefined): Promise<Value> {
  return new Promise((resolve, reject) => {
    const listening = onAbort(signal, () => reject(signal?.reason));
    work.then(resolve, reject).finally(() => listening[Symbol.dispose]());
  });
}

/** Stops waiting for `work` after `ms`, and rejects with what `error` makes. The work itself goes on. */
export function withDeadline<Value>(work: Promise<Value>, ms: number, error: () => Error): Promise<Value> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(error()), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
