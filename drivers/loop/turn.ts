import {
  compileOutputSchema,
  NO_USAGE,
  type PromptInput,
  type PromptResult,
  type Resumption,
} from "agent-drover/driver";
import { compilePrompt } from "./agent/index.ts";
import { History } from "./history.ts";
import { instructionsFor } from "./instructions.ts";
import { type Message, missingReplies } from "./kernel/index.ts";
import { type LoopDefinition, modelOptions } from "./provider.ts";
import { type Equipment, Session } from "./session.ts";
import type { LoopSettings } from "./settings.ts";
import { approvesPlan, replyOf, unpark } from "./suspension.ts";
import { listHostTools } from "./tools/host.ts";
import { workspaceTools } from "./tools/index.ts";

type Input = PromptInput<LoopSettings>;

export async function startTurn(definition: LoopDefinition, input: Input): Promise<PromptResult> {
  const equipment = await equip(definition, input);
  const { messages, heldSteers } = equipment.history;
  // A turn that was interrupted while it waited left a call with no result, and perhaps a steer behind it.
  const left = heldSteers.splice(0).map((text): Message => ({ role: "user", text }));
  const history = [...messages, ...missingReplies(messages), ...left];
  const text = input.context ? `<context>\n${input.context}\n</context>\n\n${input.prompt}` : input.prompt;
  const prompt: Message = { role: "user", text, ...(input.images.length > 0 && { images: input.images }) };
  return new Session(input, equipment, NO_USAGE).run({ input: "", history: [...history, prompt] });
}

export async function resumeTurn(
  definition: LoopDefinition,
  waiting: Input,
  decided: Resumption,
): Promise<PromptResult> {
  const history = await History.load(waiting.thread);
  const { checkpoint, usage } = unpark(decided.checkpoint, history);
  const reply = replyOf(checkpoint, decided.outcome);
  const input = approvesPlan(checkpoint, reply) ? leavePlanMode(waiting) : waiting;
  const equipment = await equip(definition, input, history);
  const snapshot = { ...checkpoint.snapshot, context: [equipment.instructions] };
  return new Session(input, equipment, usage).run({ checkpoint: { ...checkpoint, snapshot }, replies: [reply] });
}

function leavePlanMode(input: Input): Input {
  input.emit({ type: "mode_update", planMode: false });
  return { ...input, thread: { ...input.thread, planMode: false } };
}

async function equip(definition: LoopDefinition, input: Input, loaded?: History): Promise<Equipment> {
  const { thread, signal, outputSchema } = input;
  const ownTools = workspaceTools(thread.agent);
  const [history, model, blocks, hostTools] = await Promise.all([
    loaded ?? History.load(thread),
    modelOptions(definition, thread, signal),
    instructionsFor(input),
    listHostTools(thread, ownTools),
  ]);
  // The host checks the answer, so the model only needs telling.
  const output = {
    name: "output",
    dynamic: true,
    text: outputSchema ? compileOutputSchema(outputSchema).instructions : "",
  };
  return { history, model, ownTools, hostTools, instructions: compilePrompt([...blocks, output]) };
}
