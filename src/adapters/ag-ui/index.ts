import { eventStream } from "../event-stream.ts";
import { type AdapterOptions, act, type Caller, chunksOf } from "../exchange.ts";
import { readRunInput } from "./request.ts";
import { AgUiTranslator } from "./translate.ts";

/** Answers an AG-UI `RunAgentInput` with a run's events. A request that is refused throws a `DroverError`. */
export async function agUiResponse(drover: Caller, options: AdapterOptions): Promise<Response> {
  const { run, intent } = readRunInput(options.body);
  const stretch = await act(drover, intent, options);
  return eventStream(
    async function* (signal) {
      yield { type: "RUN_STARTED", ...run, metadata: { turnId: stretch.turnId } };
      yield* chunksOf(drover, { ...stretch, signal }, new AgUiTranslator(run));
    },
    { signal: options.signal },
  );
}
