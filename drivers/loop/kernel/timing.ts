import { KernelError } from "./errors.ts";
import type { Awaitable } from "./ports.ts";

/** Gives `work` a signal that also aborts after `ms`, and then stops waiting for it. */
export async function withTimeout<Value>(
  work: (signal: AbortSignal) => Awaitable<Value>,
  ms: number,
  outer: AbortSignal,
): Promise<Value> {
  if (ms === Infinity) return work(outer);
  const controller = new AbortController();
  const forward = (): void => controller.abort(outer.reason);
  outer.addEventListener("abort", forward);
  let timer: ReturnType<typeof setTimeout> | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const error = new KernelError("tool_timeout", `The tool did not finish within ${ms} ms.`);
      reject(error);
      controller.abort(error);
    }, ms);
  });
  try {
    return await Promise.race([expiry, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
    outer.removeEventListener("abort", forward);
  }
}

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function delay(ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, signal.aborted ? 0 : ms);
    signal.addEventListener("abort", wake);
  });
}
