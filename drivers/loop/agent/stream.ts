import { Readable } from "node:stream";
import type { Delta, KernelEvent } from "../kernel/index.ts";
import type { EventSink, RunEvent } from "./events.ts";
import type { ResumeRequest, RunRequest } from "./request.ts";
import type { RunResult } from "./result.ts";
import type { Run } from "./run.ts";

/** The sink's events, the model's words, and last the result. After `model_retried`, that round's deltas are void. */
export type RunStreamEvent =
  | RunEvent
  | ({ readonly type: "delta"; readonly round: number } & Delta)
  | { readonly type: "result"; readonly result: RunResult };

export interface StartedRun {
  readonly run: Run;
  readonly result: Promise<RunResult>;
}

type Request = RunRequest | ResumeRequest;

/** A run in progress. It does not wait for its reader, and goes on if the reader leaves. */
export class RunStream implements AsyncIterable<RunStreamEvent> {
  /** Never rejects. */
  readonly result: Promise<RunResult>;
  readonly #run: Run;
  readonly #events = new Readable({ objectMode: true, read: () => {} });
  #ended = false;

  constructor(request: Request, start: (request: Request, sink: EventSink) => StartedRun) {
    const observe = (event: KernelEvent): void => {
      request.observe?.(event);
      if (event.type === "delta")
        this.#push({ type: "delta", round: this.#run.round, kind: event.kind, text: event.text });
    };
    const started = start({ ...request, observe }, (event) => this.#push(event));
    this.#run = started.run;
    this.result = started.result.then((result) => {
      this.#push({ type: "result", result });
      this.#end();
      return result;
    });
  }

  [Symbol.asyncIterator](): AsyncIterator<RunStreamEvent> {
    return this.#events[Symbol.asyncIterator]();
  }

  /** Frees the events that nobody will read. The run and its sink go on. */
  discardEvents(): void {
    this.#end();
    while (this.#events.read() !== null);
  }

  /** Suspends the run before its next model call or tool. */
  pause(): void {
    this.#run.pauseRequested = true;
  }

  unpause(): void {
    this.#run.pauseRequested = false;
  }

  #push(event: RunStreamEvent | null): void {
    if (!this.#ended && !this.#events.destroyed) this.#events.push(event);
  }

  /** A call that timed out may still report afterwards. */
  #end(): void {
    this.#push(null);
    this.#ended = true;
  }
}
