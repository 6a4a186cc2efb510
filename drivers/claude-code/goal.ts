import { type CommandCall, Failure, type PromptInput } from "agent-drover/driver";
import { commandMessage } from "./messages.ts";
import type { Session } from "./session.ts";
import { Turn } from "./turn.ts";

const CLEAR: CommandCall = { name: "goal", args: "clear" };
/** The CLI takes each of these for `clear`. */
const CLEARS = ["clear", "stop", "off", "reset", "none", "cancel"];

/**
 * Claude Code 2.1.358 can only set and clear a goal, and pursues it in every turn until it is met. So a goal is cleared
 * before the next turn, which pauses it, and `goal resume` sets it again. Returns the command to send for `input`'s.
 */
export async function settleGoal(session: Session, input: PromptInput): Promise<CommandCall | undefined> {
  const { thread, command, signal } = input;
  if (command?.name === "goal") return command.args?.trim() ? setGoal(session, input, command.args.trim()) : command;
  if (!session.state.goalSet) return command;
  using unseen = new Turn(thread, { ...input, emit: () => {} });
  await session.supervise(unseen, signal, session.turns.send(unseen, commandMessage(CLEAR)));
  signal.throwIfAborted();
  await session.save(thread, { goalSet: undefined });
  return command;
}

async function setGoal(session: Session, { thread }: PromptInput, args: string): Promise<CommandCall> {
  const word = args.toLowerCase();
  if (word === "pause" || CLEARS.includes(word)) {
    if (word !== "pause") await session.save(thread, { objective: undefined });
    return CLEAR;
  }
  const objective = word === "resume" ? session.state.objective : args;
  if (!objective) throw new Failure("command_unavailable", "The thread has no goal to resume.");
  await session.save(thread, { objective, goalSet: true });
  return { name: "goal", args: objective };
}
