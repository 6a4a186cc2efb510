import type { JsonObject, PromptInput, Steering, TurnResult } from "agent-drover/driver";
import { checkCommand } from "./commands.ts";
import { settleGoal } from "./goal.ts";
import { commandMessage, promptMessage, steerMessage } from "./messages.ts";
import { openSession } from "./open.ts";
import { nativeSchema, outputInstructions } from "./output.ts";
import type { Session } from "./session.ts";
import type { Settings } from "./settings.ts";
import { Turn } from "./turn.ts";

export async function prompt(input: PromptInput<Settings>): Promise<TurnResult> {
  const { thread, signal, outputSchema } = input;
  using lease = await openSession(thread, { signal, jsonSchema: nativeSchema(outputSchema) });
  const session = lease.client;
  using turn = new Turn(thread, input);
  if (input.command) checkCommand(input.command, session);
  await session.prepare(turn);
  const command = await settleGoal(session, input);
  signal.throwIfAborted();
  const context = [input.context, outputSchema && outputInstructions(outputSchema)].filter(Boolean).join("\n\n");
  const work = command
    ? session.turns.send(turn, commandMessage(command, context))
    : converse(session, turn, promptMessage({ ...input, context }), input);
  await session.supervise(turn, signal, work);
  return turn.result();
}

/** Sends the prompt, and lasts until the CLI has answered it and every steer that it took in. */
async function converse(
  session: Session,
  turn: Turn,
  message: JsonObject,
  { steering, signal }: { steering: Steering; signal: AbortSignal },
): Promise<void> {
  let latest = session.turns.send(turn, message, () =>
    steering.open(async (steer) => {
      if (signal.aborted || turn.fault) return;
      await new Promise<void>((settled) => {
        latest = session.turns.send(turn, steerMessage(steer.text), () => settled(steer.consumed()));
        latest.then(settled, () => settled());
      });
    }),
  );
  try {
    for (let awaited: Promise<void> | undefined; awaited !== latest; await awaited) awaited = latest;
  } finally {
    await steering.close();
  }
}
