/** A session reads the standing instructions from a file, once. A later change to them goes into a prompt. */

import { digestOf } from "agent-drover/driver";
import { type AcpSession, instructionsBlock } from "../acp/index.ts";
import { grokState, remember } from "./state.ts";

/** Call it as the session opens, when the file has just been written. */
export function markFirstInstructions(session: AcpSession): void {
  const digest = digestInstructions(session);
  if (!grokState(session).firstInstructions) remember(session, { firstInstructions: digest, lastInstructions: digest });
}

export function changedInstructions(session: AcpSession): string | undefined {
  if (grokState(session).lastInstructions === digestInstructions(session)) return undefined;
  const { instructions } = session.thread.agent;
  return instructionsBlock(instructions ? `These replace the earlier standing instructions.\n\n${instructions}` : "");
}

export function markInstructionsTold(session: AcpSession): void {
  remember(session, { lastInstructions: digestInstructions(session) });
}

/** A compaction keeps the file's text, and may summarize a prompt's away. */
export function forgetChangedInstructions(session: AcpSession): void {
  remember(session, { lastInstructions: grokState(session).firstInstructions });
}

function digestInstructions({ thread }: AcpSession): string {
  return digestOf(thread.agent.instructions ?? "");
}
