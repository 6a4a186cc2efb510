import type { PromptInput, TurnResult } from "agent-drover/driver";
import { commandInput } from "./commands.ts";
import { converse } from "./conversation.ts";
import { endGoal, pursueGoal } from "./goals.ts";
import { image, literal } from "./input.ts";
import type { Session } from "./session.ts";
import { leaseSession } from "./sessions.ts";
import type { CodexSettings } from "./settings.ts";

export async function prompt(input: PromptInput<CodexSettings>): Promise<TurnResult> {
  const { thread, signal, steering, outputSchema } = input;
  const action = input.command?.name === "goal" && input.command.args?.trim().toLowerCase();
  if (action === "pause" || action === "clear") return endGoal(input, action);
  using lease = await leaseSession(thread, signal);
  const { session } = lease;
  if (session.toolsMissing) {
    const message = "Codex could not reach the host's tools. This turn runs without them.";
    input.emit({ type: "runtime_notice", code: "tools_unavailable", message });
  }
  const turn = session.beginTurn(input, thread);
  return await converse(turn, { begin: () => begin(session, input), steering, outputSchema });
}

async function begin(session: Session, input: PromptInput<CodexSettings>): Promise<void> {
  const { command, context, images, outputSchema } = input;
  await session.announceInstructions();
  if (command?.name === "goal") return pursueGoal(session, command.args, context);
  const request = command ? await commandInput(session, command) : literal(input.prompt);
  await session.startNativeTurn([...literal(context), ...request, ...images.map(image)], outputSchema);
}
