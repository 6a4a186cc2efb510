import { randomUUID } from "node:crypto";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { Failure, RpcError, type TurnResult } from "agent-drover/driver";
import type { PromptRun } from "../acp/index.ts";
import { checkGoalCommand, pauseRecordedGoal, settleGoal } from "./goal.ts";
import { changedInstructions, markInstructionsTold } from "./instructions.ts";
import { defuseMentions } from "./mentions.ts";
import type { NativeTurn } from "./native-turns.ts";
import type { GrokSession } from "./session.ts";
import { isSteersTurn } from "./steerer.ts";

/** Runs a prompt or a command. It may span two native turns: a steer that comes too late gets one of its own. */
export async function runPrompt(grok: GrokSession, run: PromptRun): Promise<TurnResult> {
  const { acp, turns, background } = grok;
  const { input, turn } = run;
  if (input.command?.name === "goal") checkGoalCommand(acp, input.command);
  if (grok.lacksTools) {
    turn.emit({ type: "runtime_notice", code: "tools_unavailable", message: "Grok could not list the host's tools." });
  }
  await settleGoal(acp, turns);
  grok.command = input.command?.name;
  try {
    return await runNativeTurns(grok, run, await blocksOf(grok, run));
  } finally {
    grok.command = undefined;
    if (turn.signal.aborted) {
      pauseRecordedGoal(acp);
      await background.stop(turn);
    }
  }
}

async function runNativeTurns(grok: GrokSession, run: PromptRun, blocks: ContentBlock[]): Promise<TurnResult> {
  const { acp, turns, steerer } = grok;
  const { input, turn } = run;
  const promptId = randomUUID();
  let latest: NativeTurn | undefined;
  using _ = turns.claim({
    turn,
    owns: (id) => id === promptId || isSteersTurn(id),
    began(native) {
      latest = native;
      if (native.id !== promptId) steerer.tookTurn();
      else if (!input.command) {
        markInstructionsTold(acp);
        input.steering.open((steer) => steerer.deliver(steer, { native, signal: turn.signal }));
      }
    },
  });

  const reply = await run.send({ blocks, meta: { promptId, outputSchema: input.outputSchema } }).catch((error) => {
    // Of a turn that began, its last notification says more.
    if (!(latest && error instanceof RpcError)) throw error;
  });
  // The reply of Grok 1.0.41 can overtake the turn's last output.
  await latest?.outcome;
  await input.steering.close();
  const outcome = (await latest?.outcome) ?? (reply && run.finish(reply));
  if (!outcome || outcome instanceof Failure) throw outcome;
  return { ...outcome, output: latest?.id === promptId ? reply?._meta?.structuredOutput : undefined };
}

async function blocksOf({ acp }: GrokSession, { input, blocks }: PromptRun): Promise<ContentBlock[]> {
  const instructions = input.command ? undefined : changedInstructions(acp);
  const all: readonly ContentBlock[] = instructions ? [{ type: "text", text: instructions }, ...blocks] : blocks;
  const { workspace } = input.thread.agent;
  return Promise.all(
    all.map(async (block) =>
      block.type === "text" ? { ...block, text: await defuseMentions(block.text, workspace) } : block,
    ),
  );
}
