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
import { replyOf, unpark } from "./suspension.ts";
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

export async function resumeTurn(definition: LoopDefinition, input: Input, decided: Resumption): Promise<PromptResult> {
  const equipment = await equip(definition, input);
  const { checkpoint, usage } = unpark(decided.checkpoint, equipment.history, [equipment.instructions]);
  return new Session(input, equipment, usage).run({ checkpoint, replies: [replyOf(checkpoint, decided.outcome)] });
}

async function equip(definition: LoopDefinition, input: Input): Promise<Equipment> {
  const { thread, signal, outputSchema } = input;
  const ownTools = workspaceTools(thread.agent);
  const [history, model, blocks, hostTools] = await Promise.all([
    History.load(thread),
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
