import type { Driver } from "agent-drover/driver";
import { compactThread } from "./compaction.ts";
import { forkHistory } from "./history.ts";
import { MODES } from "./modes.ts";
import { type LoopDefinition, listModels, OPENAI_COMPATIBLE } from "./provider.ts";
import { LoopSettings } from "./settings.ts";
import { resumeTurn, startTurn } from "./turn.ts";

/** The loop as a runtime: it thinks in the host and acts in the workspace, and between steps it holds nothing. */
export function defineLoopRuntime(definition: LoopDefinition): Driver<LoopSettings> {
  const { runtime, title = runtime, needsCredential = true } = definition;
  return {
    runtime,
    title,
    caps: { needsCredential, reportsNoCost: true, toolGate: "driver" },
    settings: LoopSettings,
    prompt: (input) => startTurn(definition, input),
    resume: { resume: (input, decided) => resumeTurn(definition, input, decided) },
    steering: { accepts: () => true },
    fork: { fork: forkHistory },
    compaction: { compact: (input) => compactThread(definition, input) },
    modes: { menu: MODES },
    planMode: { offered: async () => true },
    models: { list: (agent, signal) => listModels(definition, agent, signal) },
  };
}

/** Runs against any endpoint that speaks OpenAI's Chat Completions. */
export const loop: Driver<LoopSettings> = defineLoopRuntime(OPENAI_COMPATIBLE);
