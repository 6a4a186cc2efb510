import type { ContentBlock } from "@agentclientprotocol/sdk";
import {
  commandUnavailable,
  compileOutputSchema,
  digestOf,
  Failure,
  type PromptInput,
  type ThreadContext,
  type TurnResult,
  unsupported,
} from "agent-drover/driver";
import { commandsOf } from "./capabilities/commands.ts";
import type { PromptRun } from "./extension.ts";
import type { AcpSession } from "./session.ts";
import { stopReasonOf, usageOf } from "./translate/outcome.ts";
import { commandBlocks, promptBlocks } from "./translate/prompt-blocks.ts";
import type { AcpTurn } from "./turn.ts";
import { PromptReply } from "./wire.ts";

/** Runs a prompt or a command on an open session. */
export async function runPrompt(session: AcpSession, input: PromptInput): Promise<TurnResult> {
  await applyChoices(session, input.thread, input.signal);
  const instructed = input.command ? session.state.instructed : instructionsDigest(session);
  const { compactions } = session;
  const blocks = await blocksOf(session, input, mustInstruct(session, instructed));
  if (input.thread.tools && !session.connection.handshake.agentCapabilities.mcpCapabilities?.http) {
    const message = "The agent takes no MCP server over HTTP, so it cannot use the host's tools.";
    input.emit({ type: "runtime_notice", code: "tools_unavailable", message });
  }
  for (const notice of session.connection.notices) input.emit({ type: "runtime_notice", ...notice });
  await session.save();
  try {
    const result = await session.runTurn(input, async (turn) => {
      const run = { ...sendPrompt(session, turn, blocks), input };
      return session.hooks.prompt ? session.hooks.prompt(run) : run.finish(await run.send());
    });
    // An agent drops a prompt that it refused, may drop one that was cut short, and the instructions go with it.
    const dropped = ["refusal", "interrupted"].includes(result.stopReason) || session.compactions > compactions;
    if (!dropped) session.state = { ...session.state, instructed };
    return result;
  } finally {
    await session.save();
  }
}

/** Puts the session on the thread's model, effort and mode. */
export async function applyChoices(session: AcpSession, thread: ThreadContext, signal: AbortSignal): Promise<void> {
  const { choices, connection } = session;
  const { model, effort, permissionMode, planMode } = thread;
  const standard = { model, effort, mode: planMode ? choices.planModeId : permissionMode };
  const chosen = connection.extension.choose?.(standard, thread, session) ?? standard;
  if (planMode && !chosen.mode) throw unsupported(connection.extension.runtime, "planMode");
  await choices.apply(chosen, signal).catch((error: unknown) => {
    throw session.classify(error);
  });
}

export function sendPrompt(session: AcpSession, turn: AcpTurn, blocks: ContentBlock[]): Omit<PromptRun, "input"> {
  return {
    turn,
    blocks,
    send: async ({ blocks: prompt = blocks, meta } = {}) => {
      turn.signal.throwIfAborted();
      return session.request("session/prompt", { prompt, _meta: meta }, { result: PromptReply, timeoutMs: undefined });
    },
    finish: ({ usage, stopReason }) => {
      if (usage && !session.hooks.countsUsage) turn.spend(usageOf(usage));
      // Not every agent owns up to a cancel.
      return { stopReason: turn.signal.aborted ? "interrupted" : stopReasonOf(stopReason) };
    },
  };
}

async function blocksOf(session: AcpSession, input: PromptInput, instruct: boolean): Promise<ContentBlock[]> {
  const { extension, handshake } = session.connection;
  const { command, images, imagesAsFiles, thread } = input;
  if (command) {
    const commands = await commandsOf(session, input.signal);
    if (commands.some(({ name, kind }) => name === command.name && kind === "turn")) return commandBlocks(command);
    throw commandUnavailable(command.name);
  }
  const inline =
    images.length === 0 || extension.acceptsImages || handshake.agentCapabilities.promptCapabilities?.image;
  if (!inline && !imagesAsFiles) {
    throw new Failure("unsupported", "The agent takes no images. Allow them to be passed as files, or leave them out.");
  }
  return promptBlocks({
    prompt: input.prompt,
    context: input.context,
    outputFormat: input.outputSchema && compileOutputSchema(input.outputSchema).instructions,
    instructions: instruct ? (thread.agent.instructions ?? "") : undefined,
    images: inline ? images : [],
    imagePaths: inline ? [] : ((await imagesAsFiles?.()) ?? []),
  });
}

/** Absent when there are none, or the extension delivers them. */
function instructionsDigest({ connection, thread }: AcpSession): string | undefined {
  const { instructions } = thread.agent;
  return instructions && !connection.extension.deliversInstructions ? digestOf(instructions) : undefined;
}

/** A system prompt can be replaced but not withdrawn: an agent that is sent none may keep the one that it stored. */
function mustInstruct({ connection, state }: AcpSession, digest: string | undefined): boolean {
  const inSystemPrompt = digest && connection.handshake.agentCapabilities.sessionCapabilities?.systemPrompt;
  return digest !== state.instructed && !inSystemPrompt;
}
